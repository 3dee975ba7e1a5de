// What the model has seen of each file, so that a write never erases anything else.
import { shortHash } from "../../base/ids.ts";
import type { PluginApi } from "../../plugin/plugin.ts";

/** No model holds a larger file in mind, so none counts as seen. */
export const MOST_SEEN_BYTES = 2 ** 20;

/** Lines `from` to `to` of `total`. */
export type Lines = [from: number, to: number, total: number];

interface Sighting {
  path: string;
  /** Stands for the file's bytes. Times would not do: a checkout changes them, and a quick save may not. */
  stamp: string;
  /** Left out, the whole file. */
  lines?: Lines;
}

export interface Seen {
  /** A call's result is about to show the model these lines of these bytes. */
  shown(callId: string, path: string, bytes: Buffer, lines: Lines): void;
  /** The model has changed a file, and now knows the whole of it or not. */
  changed(path: string, bytes: Buffer, whole: boolean): void;
  /** Why the file may not be replaced, if there is a reason. */
  gap(path: string, bytes: Buffer): string | undefined;
}

/** In place of a stamp, it voids what was seen before. */
const CUT = "cut";
const NO_LINES: Lines = [1, 0, 1];
const ALL_LINES: Lines = [1, 1, 1];
const isWhole = ([from, to, total]: Lines) => from === 1 && to >= total;
const stampOf = (bytes: Buffer) =>
  bytes.length > MOST_SEEN_BYTES ? "" : `${bytes.length}:${shortHash(bytes.toString("latin1"))}`;

export function trackSeen(api: PluginApi): Seen {
  const state = api.state(
    () => new Map<string, { stamp: string; pages: Lines[] }>(),
    (known, { path, stamp, lines = ALL_LINES }: Sighting) => {
      const last = known.get(path);
      const pages = last?.stamp === stamp ? last.pages : [];
      known.set(path, { stamp, pages: merged([...pages, lines]) });
    },
  );

  // A read counts once its result has gone to the model, so not for a write in the same reply.
  let unsent: { path: string; bytes?: Buffer; lines: Lines }[] = [];
  function settle(): void {
    for (const { path, bytes, lines } of unsent.splice(0))
      state.record({ path, stamp: bytes ? stampOf(bytes) : CUT, lines });
  }
  api.on("duringStep", settle);
  api.on("afterReply", settle);
  api.on("afterTurn", settle);

  // Nor does one that is cut to fit the window before the model has answered it.
  const unanswered = new Map<string | undefined, string>();
  api.on("afterReply", () => unanswered.clear());
  api.session.listen(({ event }) => {
    if (event?.type !== "context.edited") return;
    const paths = event.cuts?.flatMap(({ callId }) => unanswered.get(callId) ?? []) ?? [];
    unsent.push(...paths.map((path) => ({ path, lines: NO_LINES })));
  });

  return {
    shown(callId, path, bytes, lines) {
      unanswered.set(callId, path);
      unsent.push({ path, bytes, lines });
    },
    changed(path, bytes, whole) {
      unsent = unsent.filter((read) => read.path !== path);
      state.record({ path, stamp: stampOf(bytes), lines: whole ? undefined : NO_LINES });
    },
    gap(path, bytes) {
      if (bytes.length === 0) return undefined;
      if (bytes.length > MOST_SEEN_BYTES) return "is too large to have been read whole";
      const last = state.current.get(path);
      if (!last) return "exists, and you have not read it";
      if (last.stamp !== CUT && last.stamp !== stampOf(bytes)) return "has changed since you read it";
      return last.pages.some(isWhole) ? undefined : "was read only in part";
    },
  };
}

/** Joins pages that touch or overlap. */
function merged(pages: Lines[]): Lines[] {
  if (pages.some(isWhole)) return [ALL_LINES];
  const joined: Lines[] = [];
  for (const [from, to, total] of pages.filter(([from, to]) => from <= to).sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && from <= last[1] + 1) last[1] = Math.max(last[1], to);
    else joined.push([from, to, total]);
  }
  return joined;
}
