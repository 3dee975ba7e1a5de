// /diff, /undo, /redo and /rewind, which work on this session's turns.
import { UsageError, UserError } from "../../../base/errors.ts";
import { count, oneLine } from "../../../base/text.ts";
import type { CommandOutput, PluginApi } from "../../../plugin/plugin.ts";
import { trackerOf } from "../turns.ts";
import { diffLast, redoLast, standing, undoLast, undoTurns } from "./actions.ts";
import { turnsIn } from "./history.ts";

const MOST_OFFERED = 50;

const ownTurns = (api: PluginApi, from?: number) => turnsIn(api.session.events(), from);

export async function diff(api: PluginApi): Promise<CommandOutput> {
  const files = await diffLast(api, ownTurns(api));
  return files.length > 0 ? { type: "diff", files } : "No changes to show.";
}

export async function undo(api: PluginApi, signal: AbortSignal, argument: string): Promise<CommandOutput> {
  const flags = argument.split(/\s+/).filter(Boolean);
  const unknown = flags.find((flag) => flag !== "--yes" && flag !== "--force");
  if (unknown)
    throw new UsageError(`/undo takes --yes and --force, not "${unknown}". /rewind goes back several turns.`);
  const [yes, force] = [flags.includes("--yes"), flags.includes("--force")];
  return (await undoLast(api, ownTurns(api), { yes, force, ask: (question) => api.ask(question, signal) })).text;
}

export const redo = async (api: PluginApi): Promise<CommandOutput> => (await redoLast(api, ownTurns(api))).text;

export async function rewind(api: PluginApi, signal: AbortSignal): Promise<CommandOutput> {
  const messages = trackerOf(api).past().messages.slice(-MOST_OFFERED).reverse();
  if (messages.length === 0) return "There is no message to go back to.";
  const changing = [...api.session.events()].filter((event) => event.type === "plugin.recorded");
  const turnsSince = (seq: number) => standing(api, turnsIn(changing, seq));

  async function choose(title: string, choices: { id: string; label: string; detail?: string }[]) {
    const answer = await api.ask({ kind: "choice", title, choices }, signal);
    if (!answer) throw new UserError("/rewind needs someone to answer its questions.");
    return choices.find(({ id }) => id === answer.choice)?.id;
  }

  const picked = await choose(
    "Go back to before which message?",
    messages.map(({ seq, text }) => ({ id: String(seq), label: oneLine(text, 80) || "(no text)" })),
  );
  const message = messages.find(({ seq }) => String(seq) === picked);
  if (!message) return "Nothing was changed.";
  const turns = turnsSince(message.seq);
  const what =
    turns.length === 0
      ? "conversation"
      : await choose("Take back what?", [
          {
            id: "both",
            label: "The conversation and the files",
            detail: `${count(turns.length, "turn")} changed files`,
          },
          { id: "conversation", label: "The conversation only" },
          { id: "files", label: "The files only" },
        ]);
  if (!what) return "Nothing was changed.";

  let text = "The files stay as they are.";
  if (what !== "conversation") {
    const outcome = await undoTurns(api, turns, { ask: (question) => api.ask(question, signal) });
    if (what === "files" || outcome.done === "not") return outcome.text;
    text = outcome.text;
  }
  api.session.append({ type: "session.rewound", to: message.seq });
  text = `Went back to before "${oneLine(message.text, 60)}".\n${text}`;
  return { views: [{ type: "text", text }], draft: message.text };
}
