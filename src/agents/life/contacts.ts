// Messages and tasks between agents. None waits for another, so none can be stuck on another.
import { messageOf, UserError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import * as T from "../../base/json-schema.ts";
import { fenced, firstFew, oneLine } from "../../base/text.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { canDoNoMore } from "../definition/rights.ts";
import type { Conversation, Definition, FolderAgent, Run } from "../service.ts";
import type { Household, Worn } from "../household.ts";

const MOST_HOPS = 4;
/** All that one message from outside may set off. */
const MOST_MESSAGES = 20;
const MOST_LISTED = 30;

const MessageInput = T.Object({
  to: T.String({ description: "A contact, or `self`" }),
  text: T.String(),
  thread: T.Optional(
    T.String({ description: "Makes it a task, done in the thread of this name. Its result comes back later" }),
  ),
});

/** A contact acts with its own rights, so only its name hands those on, and `*` does not. */
function isContact(own: Definition, { id, definition }: FolderAgent, namedOnly = false): boolean {
  const { enabled, contacts } = own.collaboration;
  if (!enabled || !definition?.collaboration.enabled) return false;
  // Not by display name, which an agent can change unasked.
  if (contacts.includes(id) || contacts.includes(id.split("@")[0]!)) return true;
  return !namedOnly && contacts.includes("*") && canDoNoMore(definition, own);
}

export function offerContacts({ registry, runs, ledger }: Household, api: PluginApi, worn: Worn): void {
  const here = runs.conversationOf(api.session.id) as Extract<Conversation, { agent: string }>;
  let turnId = randomId();
  api.on("afterTurn", () => void (turnId = randomId()));

  api.context({
    name: "list of contacts",
    text() {
      const { definition } = worn;
      const all = definition?.collaboration.enabled
        ? registry.recent().filter((other) => other.id !== worn.id && isContact(definition, other))
        : [];
      const lines = all.map(
        ({ id, definition: its }) => `- ${id}: ${oneLine(its!.description ?? its!.title ?? its!.name)}`,
      );
      return all.length > 0 ? ["Your contacts:", ...firstFew(lines, MOST_LISTED)].join("\n") : undefined;
    },
  });

  api.tool({
    name: "message_agent",
    description: "Send a contact a message or a task, or give yourself a task in a thread. It does not wait.",
    input: MessageInput,
    target: ({ to, thread }) => (thread ? `${to}, thread ${thread}` : to),
    effects: () => [],
    async run({ to, text, thread: named }) {
      const other = registry.find(to === "self" ? worn.id : to);
      const thread = oneLine(named ?? "", 80);
      const isSelf = other.id === worn.id;
      if (isSelf && (!thread || thread === here.thread)) throw new UserError("Name another thread for it.");
      if (!isSelf && !isContact(worn.definition!, other, runs.servesOutsiders(api.session.id)))
        throw new UserError(`${other.id} is not among your contacts. The user can name it in collaboration.contacts.`);
      if (!isSelf && thread && !other.definition!.collaboration.acceptTasks)
        throw new UserError(`${other.id} takes no tasks.`);

      const current = runs.open().find(({ session }) => session === api.session.id);
      const { root, hops } = current?.relay ?? { root: current?.id ?? turnId, hops: 0 };
      const sent = [...ledger.runs.values()].filter(
        ({ id, relay }) => relay?.root === root && id.startsWith("contact:"),
      ).length;
      if (hops >= MOST_HOPS || sent >= MOST_MESSAGES)
        throw new UserError(
          `Nothing was sent: the limit is ${MOST_HOPS} hops and ${MOST_MESSAGES} messages. Finish with what you have.`,
        );
      const heading = thread
        ? `A task from the agent ${worn.id}. Your last reply goes back to it.`
        : `A message from the agent ${worn.id}. It sees no reply but one sent with message_agent.`;
      await runs.start({
        id: `contact:${randomId()}${randomId()}`,
        // An agent cannot reach into another's threads, such as someone's chat.
        to: { agent: other.id, thread: (isSelf ? thread : thread && `${worn.id}: ${thread}`) || undefined },
        source: "agent",
        title: thread ? `A task from ${worn.id}: ${thread}` : other.id,
        text: `${heading}\n${fenced(api.secrets.mask(text))}`,
        relay: { root, hops: hops + 1, ...(thread && { replyTo: here, deliver: current?.deliver }) },
      });
      return thread
        ? "Handed over. End your turn if you have nothing else to do: the result comes as a new message."
        : "Sent.";
    },
  });
}

/** Brings each task's result to the conversation that gave it. */
export function relayResults({ runs, ledger, log }: Household): void {
  function handBack({ id, to, relay, report }: Run): void {
    if (!report || !relay?.replyTo || !("agent" in to)) return;
    const { replyTo, deliver, ...chain } = relay;
    const ending = report.outcome === "done" ? "is done" : `ended as ${report.outcome}`;
    const text = `The task for ${to.agent} in the thread "${to.thread}" ${ending}. ${report.reason ?? ""}\n${fenced(report.result)}`;
    runs
      .start({ id: `result:${id}`, to: replyTo, source: "agent", text, deliver, relay: chain })
      .catch((error: unknown) => log("warn", `A task's result could not be handed back: ${messageOf(error)}`));
  }
  runs.listen(handBack);
  // The last daemon may have died between a task's end and this.
  for (const run of ledger.runs.values()) if (!ledger.runs.has(`result:${run.id}`)) handBack(run);
}
