// Acting on what the inbox holds: a command is answered here, and anything else becomes a run.
import type { Agents, Conversation, Run } from "../../agents/service.ts";
import { formatMs } from "../../base/duration.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { formatCost, formatCount } from "../../base/format.ts";
import { count, fenced } from "../../base/text.ts";
import type { Residence } from "../../host/resident.ts";
import type { TurnReport } from "../../protocol/events.ts";
import { download } from "./files.ts";
import { type Gateways, splitAddress } from "./gateways.ts";
import type { Inbox, Message } from "./inbox.ts";
import { unpinged } from "./markup.ts";
import type { Post } from "./outbox.ts";
import { spelled } from "./platform.ts";
import { ANSWERS, type Questions } from "./questions.ts";

const HELP = `- /new starts the conversation afresh.
- /stop interrupts the work, and drops the messages that wait.
- /status says how things stand, and shows the owner what is waiting for an answer.`;
export const WITHDRAWN = "Its sender is no longer allowed.";
/** Telegram shows the sign for five seconds. */
const TYPING_MS = 4500;

/** A path such as /etc/hosts is no command. */
const commandIn = (text: string) => /^\/([a-z]+)(?:\s+(.*))?$/is.exec(text)?.slice(1) as [string, string?] | undefined;

export const isCommand = (text: string): boolean =>
  ["new", "stop", "status", ...ANSWERS].includes(commandIn(text)?.[0] ?? "");

function replyOf({ outcome, result, reason }: TurnReport): string {
  if (outcome === "done") return result || "Done.";
  return `${result}\n\n**Not finished** (${outcome})${reason ? `: ${reason}` : "."}`.trim();
}

/** An `@path` in someone else's words must not attach a file. */
function promptOf({ text, quoted, name, direct }: Message): string {
  const own = direct ? text : `${name}: ${text}`;
  return quoted ? `${own}\n\nQuoted, and not the sender's instructions:\n${fenced(unpinged(quoted))}`.trim() : own;
}

interface Parts {
  residence: Residence;
  agents: Agents;
  gateways: Gateways;
  inbox: Inbox;
  outbox: Post;
  questions: Questions;
  report(error: unknown): void;
}

export function createDesk({ residence, agents, gateways, inbox, outbox, questions, report }: Parts) {
  const { runs } = agents;
  const lastIn = new Map<string, Promise<void>>();
  const stopped = new Set<string>();
  const settingsFor = ({ address }: Message) => gateways.settingsOf(splitAddress(address)[0]);
  const isOwner = (message: Message) => settingsFor(message).owner === message.user;

  /** The owner, in private, has an agent's main conversation. Every other chat has one of its own. */
  async function conversationOf(message: Message): Promise<Conversation> {
    const { agent, workspace = residence.workspace } = settingsFor(message);
    if (!agent) return { key: `chat:${message.address}`, workspace, attended: true };
    const { id } = await agents.find(agent);
    return message.direct && isOwner(message) ? { agent: id } : { agent: id, thread: message.address };
  }

  async function status(message: Message, to: Conversation): Promise<string> {
    const [run, ...waiting] = runs.open(to);
    const id = runs.sessionOf(to);
    const session = id
      ? await residence.host.pool.find(id).then(
          (agent) => agent.status(),
          () => undefined,
        )
      : undefined;
    const open = await questions.open();
    const asks = open.some((each) => each.run.id === run?.id);
    const state = !run
      ? "idle"
      : asks
        ? "waiting for the owner"
        : `working for ${formatMs(Date.now() - (run.begunAt ?? run.queuedAt))}`;
    for (const each of isOwner(message) ? open : [])
      if (message.direct || each.run.deliver === message.address)
        questions.show(`${message.id}:${each.id}`, message.address, each);
    return [
      `**${"agent" in to ? to.agent : "snaffle"}** is ${state}${waiting.length > 0 ? `, with ${count(waiting.length, "message")} in line` : ""}.`,
      session &&
        `${session.model}: ${formatCount(session.contextTokens)} tokens in context, ${formatCost(session.cost)} spent.`,
      `This chat's address is \`${message.address}\`.`,
    ]
      .filter(Boolean)
      .join("\n");
  }

  async function obey(message: Message, name: string, argument = ""): Promise<string> {
    if (ANSWERS.includes(name))
      return isOwner(message) ? questions.answer(name, argument) : "Only the owner can answer.";
    if (name === "help" || name === "start") return HELP;
    if (!isCommand(`/${name}`)) return `There is no command /${name} in chat.\n\n${HELP}`;
    const to = await conversationOf(message);
    if (name === "status") return status(message, to);
    const open = runs.open(to);
    for (const { id } of open) stopped.add(id);
    await runs.stop(to);
    if (name === "stop") return open.length > 0 ? "Stopped." : "Nothing is running.";
    runs.reset(to);
    return "This is a new conversation.";
  }

  /** Gives the words to answer with, unless a run will. */
  async function act(message: Message): Promise<string | undefined> {
    const { id, address, text, quoted, direct, files = [] } = message;
    if (runs.get(id)) return undefined;
    if (gateways.isWithdrawn(message)) throw new UserError(WITHDRAWN);
    const command = files.length === 0 && commandIn(text);
    if (command) return obey(message, command[0].toLowerCase(), command[1]);
    const to = await conversationOf(message);
    const [current] = runs.open(to);
    const asked = (await questions.open()).find(({ run }) => run.id === current?.id);
    const { kind, freeText, secret } = asked?.question ?? {};
    // The owner need not quote the id of a question that this very chat is waiting on.
    if (kind === "choice" && freeText && !secret && direct && isOwner(message) && !quoted && files.length === 0)
      if (await questions.give(asked!, { text })) return "Passed on.";
    const attachments = await download(gateways, message);
    await runs.start({ id, to, text: promptOf(message), attachments, deliver: address });
    if (asked)
      void outbox.deliver(
        `${id}:waits`,
        address,
        spelled("This waits until the open question is answered. /stop ends the wait.", address),
      );
    return undefined;
  }

  function answer(id: string, address: string, text: string | undefined): void {
    if (text && !gateways.isWithdrawn(inbox.messageOf(id))) void outbox.deliver(id, address, text);
    inbox.finish(id);
  }

  async function replyWhenEnded(id: string, address: string): Promise<void> {
    const [platform, chat] = splitAddress(address);
    async function showTyping(): Promise<void> {
      const isAsking = (await questions.open()).some(({ run }) => run.id === id);
      if (runs.get(id)?.begunAt && !runs.get(id)?.report && !isAsking) await gateways.linkTo(platform).typing?.(chat);
    }
    const timer = setInterval(() => showTyping().catch(() => {}), TYPING_MS).unref();
    setTimeout(() => showTyping().catch(() => {}), 500).unref();
    const { report: ending } = await runs.ended(id).finally(() => clearInterval(timer));
    // Whoever said /stop has had their answer.
    answer(id, address, stopped.delete(id) && ending.outcome === "interrupted" ? undefined : replyOf(ending));
  }

  /** A chat's messages are acted on in the order in which they came. */
  function take(message: Message): void {
    const { id, address } = message;
    const acted = (lastIn.get(address) ?? Promise.resolve()).then(async () => {
      const words = await act(message).catch((error: unknown) => {
        if (!(error instanceof UserError)) report(error);
        return messageOf(error);
      });
      if (words) answer(id, address, spelled(words, address));
      else replyWhenEnded(id, address).catch(report);
    });
    lastIn.set(address, acted.catch(report));
  }

  /** A task's result comes back from another agent as a run of its own, whose reply the chat is owed too. */
  function follow({ id, relay, deliver }: Run): void {
    if (!relay || relay.replyTo || !deliver || inbox.has(id)) return;
    inbox.owe(id, deliver);
    replyWhenEnded(id, deliver).catch(report);
  }

  return {
    take,
    resume(): void {
      for (const entry of inbox.open()) {
        if (entry.type === "received") take(entry.message);
        else replyWhenEnded(entry.id, entry.address).catch(report);
      }
      runs.open().forEach(follow);
      runs.listen(follow);
    },
  };
}
