// A project's notes: one Markdown file in the home, a note to a line.
import { basename } from "node:path";
import { readText } from "../../base/files.ts";
import { shortHash } from "../../base/ids.ts";
import { projectTop } from "../../plugin/scopes.ts";
import type { Places } from "../../plugin/services.ts";

export const FORMAT_LINE = "<!-- snaffle memory, format 1 -->";

/** A repository's worktrees and subfolders share one file. */
export function notesFile(places: Places): string {
  const top = projectTop(places);
  const [, record, main] = /^gitdir: ((\/.*)\/\.git\/worktrees\/.*)/.exec(readText(`${top}/.git`) ?? "") ?? [];
  // Any folder can claim to be a worktree, so the repository has to say so too.
  const project = main && readText(`${record}/gitdir`)?.trim() === `${top}/.git` ? main : top;
  return `${places.home}/memory/${basename(project).slice(0, 60)}-${shortHash(project)}.md`;
}

export const readNotes = (file: string): string[] =>
  (readText(file) ?? "")
    .split(/\r\n?|\n/)
    .map((line) => line.replace(/^[-*] /, "").trim())
    .filter((line) => line && line !== FORMAT_LINE);

/** What a session has done to the notes. */
export interface Change {
  add?: string;
  /** The new note is for this session alone. */
  session?: boolean;
  drop?: string;
}

export interface Own {
  /** Notes for this session alone. */
  passing: string[];
  /** Notes that it wrote to the file. */
  written: string[];
}

export interface Ledger {
  readonly current: Own;
  record(change: Change): void;
}

export function foldChange(own: Own, { add, session, drop }: Change): void {
  own.passing = own.passing.filter((note) => note !== drop);
  if (add) (session ? own.passing : own.written).push(add);
}
