// The versions of an agent's own files. They are kept in the home, so a project's repository is never touched.
import { join } from "node:path";
import { hunksBetween } from "../base/diff.ts";
import { UserError } from "../base/errors.ts";
import { merge } from "../base/merge.ts";
import { readStore, writeStore } from "../config/store.ts";
import type { AgentVersion } from "../protocol/groups/agents.ts";
import type { FileDiff } from "../protocol/views.ts";
import type { Texts } from "./definition/files.ts";
import { masksOf } from "./definition/masks.ts";
import type { OwnFile } from "./folders.ts";

/** Of each file. */
const MOST_VERSIONS = 50;

export interface Version extends AgentVersion {
  file: OwnFile;
  /** Left out where the file was removed. */
  text?: string;
  /** What came before it is no longer kept. */
  oldest?: boolean;
}

const fileOf = (home: string, agent: string) => join(home, "agents-history", `${agent}.json`);

/** The oldest first. */
export const versionsOf = (home: string, agent: string): Version[] => [
  ...readStore<Version>(fileOf(home, agent)).values(),
];

export function recordVersions(home: string, agent: string, texts: Texts, by: Version["by"]): void {
  let versions = versionsOf(home, agent);
  const last = versions.at(-1);
  for (const [file, text] of Object.entries(texts) as [OwnFile, string | undefined][]) {
    const own = versions.filter((each) => each.file === file);
    if (own.at(-1)?.text === text) continue;
    const id = `v${Number(versions.at(-1)?.id.slice(1) ?? 0) + 1}`;
    versions.push({ id, at: Date.now(), by, file, text });
    if (own.length < MOST_VERSIONS) continue;
    versions = versions.filter((each) => each !== own[0]);
    own[1]!.oldest = true;
  }
  if (versions.at(-1) !== last)
    writeStore(
      fileOf(home, agent),
      versions.map((each) => [each.id, each]),
    );
}

export interface Change {
  file: OwnFile;
  before?: string;
  after?: string;
}

export function changeOf(home: string, agent: string, id: string): Change {
  const versions = versionsOf(home, agent);
  const index = versions.findIndex((each) => each.id === id);
  const { file, text, oldest } = versions[index] ?? {};
  if (!file) throw new UserError(`${agent} has no change ${id}. \`snaffle agents history ${agent}\` lists them.`);
  if (oldest) throw new UserError(`What came before ${id} is no longer kept.`);
  return { file, before: versions.slice(0, index).findLast((each) => each.file === file)?.text, after: text };
}

export const diffOfChange = ({ file, before, after }: Change): FileDiff => ({
  path: file,
  change: before === undefined ? "added" : after === undefined ? "removed" : "changed",
  hunks: masksOf({ [file]: before }, { [file]: after }).hide(hunksBetween(before ?? "", after ?? "")),
});

/** The file without that change, and with those since. */
export function without({ file, before, after }: Change, now: string | undefined, force = false): string | undefined {
  if (now === after) return before;
  const merged = merge(Buffer.from(after ?? ""), Buffer.from(now ?? ""), Buffer.from(before ?? ""));
  if (merged || force) return merged?.toString() ?? before;
  throw new UserError(`Later edits to ${file} clash with that. Nothing was changed. --force goes back to before it.`);
}
