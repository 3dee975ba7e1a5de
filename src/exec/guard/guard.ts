// Some files that other programs run cannot be made read-only: git must write its config, and nothing can be mounted on a file
// that does not exist yet. These are compared after each command instead, and what it planted is put back.
import { readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { fileStamp, isWithin } from "../../base/files.ts";
import { createQueue } from "../../base/queue.ts";
import type { Places } from "../../plugin/services.ts";
import { accessUnder, type LiveBoundary } from "../boundary/boundary.ts";
import { STARTUP_FILES } from "../boundary/known-paths.ts";
import { entryAt, namesIn, smallFile, targetOf } from "../boundary/look.ts";
import { gitControls } from "../boundary/repositories.ts";

export type Held =
  | { type: "file"; bytes: Buffer; mode: number }
  | { type: "link"; target: string }
  | { type: "folder" }
  /** Too large, unreadable, or no file at all. */
  | { type: "other"; stamp: string };

export interface Change {
  path: string;
  isConfig: boolean;
  before: Held | undefined;
  now: Held;
}

export interface GuardParts {
  places: Places;
  boundary: LiveBoundary;
  program(name: string): string;
  seals(path: string): boolean;
}

/** Git runs neither its samples nor what was moved aside. */
const NEVER_RUN = /\.(sample|blocked-\w+)$/;
/** A workspace with more entries than this is no folder of projects. */
const MOST_NEIGHBOURS = 300;

function stampOf(path: string): string {
  const entry = entryAt(path);
  // Every git command changes what is in .git.
  return entry?.isDirectory() && path.endsWith("/.git") ? `${entry.ino}` : fileStamp(entry);
}

function heldAt(path: string): Held | undefined {
  const entry = entryAt(path);
  if (!entry) return undefined;
  if (entry.isDirectory()) return { type: "folder" };
  if (entry.isSymbolicLink()) return { type: "link", target: attempt(() => readlinkSync(path)) ?? "" };
  const bytes = smallFile(path);
  return bytes ? { type: "file", bytes, mode: entry.mode } : { type: "other", stamp: stampOf(path) };
}

const isSame = (a: Held | undefined, b: Held) =>
  a?.type === "file" && b.type === "file"
    ? a.mode === b.mode && a.bytes.equals(b.bytes)
    : a?.type === b.type && JSON.stringify(a) === JSON.stringify(b);

export function createGuard(parts: GuardParts) {
  const { places, boundary, seals } = parts;
  const children = namesIn(places.workspace).map((name) => join(places.workspace, name));
  const innerTrees = children.length > MOST_NEIGHBOURS ? [] : children.filter((path) => entryAt(join(path, ".git")));
  /** Of all that the last survey looked at. While none differs, neither would a new survey. */
  let stamps = new Map<string, string>();
  let surveyed = "";
  const accepted = new Map<string, Held>();
  const inLine = createQueue();

  /** It lies in a writable folder, even if a rule of its own closes it. */
  function isInReach(path: string): boolean {
    const { rules } = boundary.layout();
    if (accessUnder(rules, path) === "hidden") return false;
    return [...rules].some(([folder, access]) => access === "write" && isWithin(path, folder));
  }

  function survey(): Change[] {
    const changes: Change[] = [];
    const note = (path: string) => void (stamps.has(path) || stamps.set(path, stampOf(path)));
    function compare(path: string, isConfig = false): void {
      note(path);
      const now = heldAt(path);
      if (now && !isSame(accepted.get(path), now)) changes.push({ path, isConfig, before: accepted.get(path), now });
    }

    stamps = new Map();
    const { trees } = boundary.layout();
    surveyed = trees.join("\0");
    const { hooks, configs } = gitControls([...trees, ...innerTrees], isInReach, note);
    for (const path of configs) compare(path, true);
    for (const folder of hooks) {
      note(folder);
      const entry = entryAt(folder);
      // A link, or a folder that cannot be listed, counts as a whole.
      if (entry && (entry.isSymbolicLink() || !(entry.mode & 0o400))) compare(folder);
      else for (const name of namesIn(folder)) if (!NEVER_RUN.test(name)) compare(join(folder, name));
    }
    if (isInReach(places.userHome)) for (const name of STARTUP_FILES) compare(join(places.userHome, name));
    return changes;
  }

  async function review(suspect: boolean): Promise<string[]> {
    const sameTrees = surveyed === boundary.layout().trees.join("\0");
    if (sameTrees && [...stamps].every(([path, stamp]) => stampOf(path) === stamp)) return [];
    const said: string[] = [];
    const handled = new Set<string>();
    // Putting one thing back can bring another to light.
    for (let again = true; again;) {
      again = false;
      for (const change of survey()) {
        const { path, now } = change;
        const folder = targetOf(dirname(path));
        if (!suspect || !sameTrees || !folder || !isInReach(folder) || seals(path)) accepted.set(path, now);
        else if (!handled.has(path)) {
          handled.add(path);
          const { kept, text } = await (await import("./put-back.ts")).putBack(change, folder, parts);
          if (kept) accepted.set(path, kept);
          if (text) said.push(text);
          again ||= text !== undefined;
        } else stamps.set(path, "look again");
      }
    }
    return said;
  }

  for (const { path, now } of survey()) accepted.set(path, now);
  return {
    /** Accepts what has changed, or, if a command may have changed it, puts back what would run. Says what it put back. */
    review: (suspect: boolean): Promise<string[]> => inLine(() => review(suspect)),
  };
}
