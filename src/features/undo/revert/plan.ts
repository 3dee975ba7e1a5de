// Works out how to take changes back from the files as they are now. It writes only to the store.
import { dirname } from "node:path";
import { isDiskFault, messageOf } from "../../../base/errors.ts";
import { isWithin } from "../../../base/files.ts";
import { isCache } from "../record/coverage.ts";
import { byPath } from "../store/journal.ts";
import { inFolder, namesIn, statOf } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import { type Change, fileIdentity, folderIdentity, look, sizeOf, type Version } from "../store/version.ts";
import { merge } from "../../../base/merge.ts";

/** From what is there now to what will be. */
export interface Step extends Change {
  /** It was changed while a command ran, so it may not have been the agent. */
  probable: boolean;
  /** Someone else has changed it too. */
  others?: "kept" | "overwritten";
}

export interface Left {
  path: string;
  why: string;
  /** Force would restore it. */
  conflict?: boolean;
  /** The disk is full or read-only, so another try may restore it. */
  stuck?: boolean;
}

export interface Plan {
  steps: Step[];
  left: Left[];
}

type Run = Change & { by?: string };

const CONFLICT = "someone else has changed it too, and the changes clash";

/** Why this version could not be put back. */
function lack(store: Store, version: Version | undefined): string | undefined {
  if (version?.kind === "skipped") return version.why;
  if (version?.kind !== "file" || (version.copy && store.packs.has(version.copy))) return undefined;
  return version.copy ? "its copy is gone from the store" : `there is no copy: ${version.why}`;
}

/** `now` without the change from `before` to `after`, where someone else has changed the file since. */
function unmerge(store: Store, now: Version | undefined, { before, after }: Change): Version | undefined {
  const [base, ours, theirs] = [store.read(after), store.read(now), store.read(before)];
  const merged = base && ours && theirs && merge(base, ours, theirs);
  return merged && store.invent(merged, now!.mode === after!.mode ? before!.mode : now!.mode);
}

function planPath(store: Store, path: string, runs: Run[], force: boolean, largest: number): Step | Left | undefined {
  const now = look(path);
  const made = runs.at(-1)!.after;
  if (made?.kind === "skipped") return now && { path, why: made.why! };
  if (now?.kind === "file") {
    // It is copied first, so that this too can be taken back.
    if (sizeOf(now.stamp) <= largest) store.keep(path, now, made);
    else now.why = "it is over undo.max_file_mb";
  }

  let wanted = now;
  let others: Step["others"];
  for (const run of runs.toReversed()) {
    if (store.same(wanted, run.before)) continue;
    const why = lack(store, run.before);
    if (why) return { path, why };
    // A folder's mode is all that can differ, and what is in it has changes of its own.
    if (store.same(wanted, run.after) || (wanted?.kind === "folder" && run.after?.kind === "folder")) {
      wanted = run.before;
      continue;
    }
    const merged = unmerge(store, wanted, run);
    if (!merged && !force) return { path, why: lack(store, now) ?? CONFLICT, conflict: !lack(store, now) };
    wanted = merged ?? run.before;
    others = merged ? (others ?? "kept") : "overwritten";
  }
  if (store.same(now, wanted)) return undefined;
  const why = lack(store, now);
  const probable = runs.some(({ by }) => by === "command");
  return why ? { path, why } : { path, before: now, after: wanted, probable, others };
}

/** Takes out each step that depends on something that stays. */
function dropBlocked(store: Store, changes: Change[], steps: Map<string, Step>, left: Left[]): void {
  const leave = (path: string, why: string) => steps.delete(path) && left.push({ path, why });
  const deepestFirst = [...steps.values()].sort((a, b) => b.path.length - a.path.length);
  const lost = new Set(
    changes.flatMap(({ before }) =>
      before && lack(store, before) ? (before.kind === "file" ? fileIdentity(before) : before.stamp) : [],
    ),
  );
  for (const { path, before, after } of lost.size > 0 ? deepestFirst : []) {
    if (!before || after) continue;
    if (!lost.has(before.kind === "file" ? fileIdentity(before) : folderIdentity(statOf(path)!))) continue;
    leave(path, "it was moved here from a path that cannot be restored");
    if (before.kind === "folder") for (const below of steps.keys()) if (isWithin(below, path)) steps.delete(below);
  }
  for (const { path, before, after } of deepestFirst) {
    if (before?.kind !== "folder" || after?.kind === "folder") continue;
    const goes = (name: string) => steps.has(inFolder(path, name)) && !steps.get(inFolder(path, name))!.after;
    if (!namesIn(path).every((name) => goes(name) || isCache(name))) leave(path, HOLDS_MORE);
  }
  const above = new Set(deepestFirst.map(({ path }) => dirname(path)));
  const present = new Set([...above].filter((path) => look(path)?.kind === "folder"));
  for (const { path, after } of deepestFirst.reverse()) {
    const planned = steps.get(dirname(path));
    const hasFolder = planned ? planned.after?.kind === "folder" : present.has(dirname(path));
    if (after && !hasFolder) leave(path, "its folder is gone");
  }
}

export const HOLDS_MORE = "the folder holds other files";

/** `force` overwrites what others did where it clashes. Files over `largest` bytes are left alone. */
export function planReversal(store: Store, changes: Run[], force: boolean, largest: number): Plan {
  const steps = new Map<string, Step>();
  const left: Left[] = [];
  for (const [path, runs] of [...byPath(store, changes)].sort(([a], [b]) => (a < b ? -1 : 1))) {
    try {
      const outcome = planPath(store, path, runs, force, largest);
      if (outcome && "why" in outcome) left.push(outcome);
      else if (outcome) steps.set(path, outcome);
    } catch (error) {
      left.push({ path, why: messageOf(error), stuck: isDiskFault(error) });
    }
  }
  dropBlocked(store, changes, steps, left);
  return { steps: [...steps.values()], left };
}
