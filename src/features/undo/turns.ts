// What the session's log says about snapshots, and the recorder of the running turn.
import { oneLine } from "../../base/text.ts";
import type { PluginApi, Turn } from "../../plugin/plugin.ts";
import type { Event } from "../../protocol/events.ts";
import { textOf } from "../../protocol/parts.ts";
import type { Recorder } from "./record/recorder.ts";

export type Mark =
  /** The turn may have changed files or, at its end, did not. */
  | { turn: string; changed: boolean }
  /** The model has been told that the turn is undone, or back. */
  | { turn: string; undone: boolean }
  /** `git_commit` has committed everything up to this many of the turn's changes. */
  | { turn: string; count: number }
  /** Files changed while a sub-agent's command ran beside another's, so either may have changed them. */
  | { overlapped: true };

export interface Past {
  /** Each turn that changed files, by id. */
  turns: Map<string, { seq: number; undone: boolean }>;
  /** Each turn that the user began, with the `seq` of its start. */
  messages: { seq: number; text: string }[];
  /** The `seq` of a turn that has not taken its first message yet. */
  starting?: number;
  committed?: { turn: string; count: number };
}

/** Ends the id of a turn that changed a copy of the session's folder. */
export const IN_WORKTREE = "-worktree";

export const emptyPast = (): Past => ({ turns: new Map(), messages: [] });

export function foldPast(past: Past, event: Event): void {
  if (event.type === "turn.started") past.starting = event.seq;
  if (event.type === "message.added" && event.inputId && past.starting) {
    if (event.source === "user") past.messages.push({ seq: past.starting, text: textOf(event.parts.slice(-1)) });
    past.starting = undefined;
  }
  if (event.type !== "plugin.recorded" || event.plugin !== "undo") return;
  const mark = event.data as Mark;
  if ("overlapped" in mark) return;
  if ("count" in mark) past.committed = mark;
  else if ("undone" in mark) Object.assign(past.turns.get(mark.turn) ?? {}, { undone: mark.undone });
  else if (mark.changed) past.turns.set(mark.turn, { seq: event.seq, undone: false });
  else past.turns.delete(mark.turn);
}

/** The parent of a sub-agent that works in the same folder. */
export const parentHere = ({ parent, places }: PluginApi): PluginApi["parent"] =>
  parent?.api.places.workspace === places.workspace ? parent : undefined;

/** A sub-agent's turn can be undone from its parent. One in a worktree has none: its merge is the parent's change. */
export function mark(api: PluginApi, data: Mark): void {
  const parent = parentHere(api);
  if (api.parent && !parent) return;
  api.session.append({ type: "plugin.recorded", plugin: "undo", data });
  if (parent) mark(parent.api, data);
}

export interface Tracker {
  past(): Past;
  /** In a sub-agent that records into its parent's turn: the files that it has changed. */
  own?: Set<string>;
  /** The turn's recorder, which is loaded and made on first use. */
  recorder(turn: Turn): Promise<Recorder>;
  /** The same, if it has been asked for. */
  started(turn: Turn): Promise<Recorder> | undefined;
}

const trackers = new WeakMap<object, Tracker>();

/** One for each session, which the `undo` and `verify` plugins share. */
export function trackerOf(api: PluginApi): Tracker {
  if (!trackers.has(api.session)) trackers.set(api.session, createTracker(api));
  return trackers.get(api.session)!;
}

function createTracker(api: PluginApi): Tracker {
  const past = api.session.fold(emptyPast, foldPast);
  const recorders = new WeakMap<Turn, Promise<Recorder>>();
  const parent = parentHere(api);
  let warned = false;

  async function create({ startedAt }: Turn): Promise<Recorder> {
    // One undo then covers the whole tree, and a sub-agent costs no snapshots.
    if (parent?.turn) return trackerOf(parent.api).recorder(parent.turn);
    const { createRecorder } = await import("./record/recorder.ts");
    // Ids sort by time.
    const id = `${startedAt}-${api.session.id}${api.places.origin ? IN_WORKTREE : ""}`;
    return createRecorder(api, {
      id,
      prompt: oneLine(past.current.messages.at(-1)?.text ?? "", 60),
      mark: (changed) => mark(api, { turn: id, changed }),
      warnOnce(text) {
        if (!warned) api.note(text, { level: "warning" });
        warned = true;
      },
    });
  }

  return {
    past: () => past.current,
    own: parent?.turn && new Set(),
    started: (turn) => recorders.get(turn),
    recorder(turn) {
      if (!recorders.has(turn)) recorders.set(turn, create(turn));
      return recorders.get(turn)!;
    },
  };
}
