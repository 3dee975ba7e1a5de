// Approvals and the model's questions, in the owner's chat. The session's log keeps them, so nothing is stored here.
import { setTimeout as sleep } from "node:timers/promises";
import type { Agents, Run } from "../../agents/service.ts";
import { UserError } from "../../base/errors.ts";
import { fenced, fenceFor, head, oneLine } from "../../base/text.ts";
import type { Agent } from "../../host/agent.ts";
import type { Residence } from "../../host/resident.ts";
import type { Answer, Question } from "../../protocol/questions.ts";
import type { View } from "../../protocol/views.ts";
import { type Gateways, splitAddress } from "./gateways.ts";
import { originOf } from "./inbox.ts";
import type { Post } from "./outbox.ts";
import { type Button, spelled } from "./platform.ts";

export const ANSWERS = ["allow", "always", "deny", "pick", "answer"];
const COMMAND_FOR: Record<string, string> = { allow: "allow", always_allow: "always", deny: "deny" };
const MOST_DIFF = 3000;
/** Discord's limit. */
const MOST_BUTTONS = 25;

export interface Open {
  id: string;
  question: Question;
  run: Run;
  agent: Agent;
}

const literal = (text: string) => `${fenceFor(text, 1)} ${oneLine(text, 1000)} ${fenceFor(text, 1)}`;

/** A command is shown whole. Files are not shown in public. */
function shown(view: View | undefined, isPublic: boolean): string | undefined {
  if (view?.type === "terminal") return fenced(view.command, "sh");
  if (isPublic) return undefined;
  if (view?.type === "text") return view.markdown ? view.text : fenced(view.text);
  if (view?.type !== "diff") return undefined;
  const diff = view.files.map(({ path, change, hunks }) => `${path} (${change})\n${hunks}`).join("\n");
  const rest = diff.length - MOST_DIFF;
  return fenced(head(diff, MOST_DIFF), "diff") + (rest > 0 ? `\n${rest} more characters are not shown.` : "");
}

function letterFor({ id, question, run }: Open, address: string, isPublic: boolean): [text: string, buttons: Button[]] {
  const { kind, title, reason, view, choices, freeText, secret } = question;
  const who = "agent" in run.to ? run.to.agent : "snaffle";
  const origin = originOf(run) ? ` (for ${run.deliver})` : "";
  if (secret)
    return [
      `**${who}** asks for a credential, which chat must not carry. Answer with \`snaffle attach ${run.session}\`.`,
      [],
    ];
  const offered = choices.flatMap(({ id: choice, label, detail }, index) => {
    const command =
      kind === "choice" ? `/pick ${id} ${index + 1}` : COMMAND_FOR[choice] && `/${COMMAND_FOR[choice]} ${id}`;
    return command
      ? { label: oneLine(label, 60) || "…", command, words: label + (detail ? ` ${literal(detail)}` : "") }
      : [];
  });
  const ways = offered.map(({ command, words }) => `- \`${spelled(command, address)}\` ${words}`);
  if (kind === "choice" && freeText) ways.push(spelled(`- \`/answer ${id} …\` Your own words`, address));
  const asks = kind === "approval" ? `asks to approve${origin}: ${literal(title)}` : `asks${origin}: ${title}`;
  const text = [`**${who}** ${asks}`, reason && literal(reason), shown(view, isPublic), ways.join("\n")];
  return [
    text.filter(Boolean).join("\n\n"),
    offered.slice(0, MOST_BUTTONS).map(({ label, command }) => ({ label, command })),
  ];
}

/** What a command says in answer, if it fits the question. */
function answerOf(
  { kind, choices, freeText, secret }: Question,
  command: string,
  words: string,
): [Answer, said: string] | undefined {
  if (secret) return undefined;
  if (kind === "choice" && command === "answer") return freeText && words ? [{ text: words }, "Passed on"] : undefined;
  const choice = choices.find(({ id }, index) =>
    kind === "choice" ? command === "pick" && words === String(index + 1) : COMMAND_FOR[id] === command,
  );
  return choice && [{ choice: choice.id, text: (kind === "approval" && words) || undefined }, choice.label];
}

export type Questions = ReturnType<typeof createQuestions>;

export function createQuestions({ host }: Residence, { runs }: Agents, gateways: Gateways, outbox: Post) {
  /** Those of runs. A session that someone drives from a terminal or a browser asks there. */
  async function open(): Promise<Open[]> {
    const found = runs.open().map(async (run) => {
      const agent = run.session ? await host.pool.find(run.session).catch(() => undefined) : undefined;
      return [...(agent?.engine.session.standing.questions ?? [])].map(([id, question]) => ({
        id,
        question,
        run,
        agent: agent!,
      }));
    });
    return (await Promise.all(found)).flat();
  }

  function show(id: string, address: string, each: Open): void {
    const [text, buttons] = letterFor(each, address, address !== gateways.ownerAddress(address));
    void outbox.deliver(id, address, text, { buttons });
  }

  async function give({ id, agent }: Open, answer: Answer): Promise<boolean> {
    // Just after a restart, the call that asked is still on its way back to its question.
    for (let tries = 0; tries < 300 && agent.engine.session.standing.questions.has(id); tries++) {
      if (agent.answer(id, answer)) return true;
      await sleep(100);
    }
    return false;
  }

  return {
    open,
    show,
    give,
    /** Sends each open question that has not been sent. */
    async forward(): Promise<void> {
      for (const each of await open()) {
        const origin = originOf(each.run);
        // An owner who is only on Twitch is asked in the channel.
        const owner =
          gateways.ownerAddress(origin) ?? (origin && gateways.settingsOf(splitAddress(origin)[0]).owner && origin);
        const key = `question:${each.run.session}:${each.id}`;
        if (owner) show(`${key}:${owner}`, owner, each);
        if (origin && origin !== owner)
          void outbox.deliver(
            key,
            origin,
            owner
              ? "I have asked the owner, and wait for the answer."
              : "I need the owner's answer, but no owner is paired. `snaffle chat pair` does that.",
          );
      }
    },
    /** The owner's `/allow ID` and the like. Gives the words to confirm it with. */
    async answer(command: string, argument: string): Promise<string> {
      const [, id, words = ""] = /^(\S*)\s*(.*)$/s.exec(argument)!;
      if (!id) throw new UserError(`Name the question: \`/${command} ID\`. /status shows those that are open.`);
      const each = (await open()).find((one) => one.id === id);
      const [answer, said] = (each && answerOf(each.question, command, words)) ?? [];
      if (each && !answer) throw new UserError("That does not answer this question. /status shows it again.");
      if (each && (await give(each, answer!))) return `${said}: ${literal(each.question.title)}`;
      throw new UserError("That question is not open. /status shows those that are.");
    },
  };
}
