// Git's status, without running anything that the repository configures.
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { UserError } from "../../../base/errors.ts";
import { findRepository, git } from "../../../features/undo/store/git.ts";
import { runnerFor } from "../../../features/undo/store/programs.ts";
import type { FileMark } from "../../../protocol/groups/workspace.ts";
import type { Onlooker } from "./onlooker.ts";

const MOST_MARKS = 20_000;
/** Settings that bear on what counts as a change, and name no program. */
const HARMLESS = "^core\\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol|excludesfile|trustctime)$";
const STATUS = [
  "status",
  "--porcelain",
  "-z",
  "--no-renames",
  "-unormal",
  "--ignored=matching",
  "--ignore-submodules=dirty",
];

function markOf(code: string): FileMark {
  if (code === "??") return "untracked";
  if (code === "!!") return "ignored";
  if (/U|AA|DD/.test(code)) return "conflict";
  return code.includes("D") ? "deleted" : code.includes("A") ? "added" : "modified";
}

/**
 * `git status` reads files through whatever filters the repository names. So it runs in a git folder of our own, which
 * borrows the index and the objects, has none of the settings or hooks, and turns every filter off.
 */
async function statusOf(onlooker: Onlooker, top: string, gitDir: string): Promise<string | undefined> {
  const run = runnerFor(onlooker);
  const ask = async (...args: string[]) => (await git(run, args)).output.toString().trimEnd();
  const [common, head, settings] = await Promise.all([
    ask("rev-parse", "--git-common-dir"),
    ask("rev-parse", "-q", "--verify", "HEAD"),
    ask("config", "-z", "--get-regexp", `${HARMLESS}|^extensions\\.objectformat$`),
  ]);
  if (!common) return undefined;
  const shared = (name: string) => resolve(onlooker.places.workspace, common, name);
  const format = settings.includes("objectformat\nsha256") ? "sha256" : "sha1";
  // In the home, where no command can write.
  const own = mkdtempSync(join(onlooker.places.home, "git-"));
  try {
    for (const name of ["refs", "info"]) mkdirSync(join(own, name));
    writeFileSync(join(own, "HEAD"), head || "ref: refs/heads/unborn");
    writeFileSync(join(own, "config"), `[core]\nrepositoryformatversion=1\n[extensions]\nobjectformat=${format}\n`);
    writeFileSync(join(own, "info/attributes"), "* -filter\n");
    for (const name of ["objects", "info/exclude"]) symlinkSync(shared(name), join(own, name));
    for (const name of readdirSync(gitDir))
      if (/^index$|^sharedindex\./.test(name)) symlinkSync(join(gitDir, name), join(own, name));
    const kept = settings
      .split("\0")
      .flatMap((each) => (each.startsWith("core.") ? ["-c", each.replace("\n", "=")] : []));
    const { ok, output } = await git(run, [`--git-dir=${own}`, `--work-tree=${top}`, ...kept, ...STATUS, "--", "."]);
    return ok ? output.toString() : undefined;
  } finally {
    rmSync(own, { recursive: true, force: true });
  }
}

export async function marksOf(onlooker: Onlooker): Promise<{ marks: Record<string, FileMark>; more: number }> {
  const { workspace } = onlooker.places;
  const repository = findRepository(workspace);
  const status = repository ? await statusOf(onlooker, repository.top, repository.gitDir) : "";
  if (status === undefined) throw new UserError("Git gave no status. Run `git status` here to see why.");
  const prefix = relative(repository?.top ?? workspace, workspace);
  const lines = status.split("\0").slice(0, -1);
  const marks = lines
    .slice(0, MOST_MARKS)
    .map((line) => [line.slice(3 + (prefix ? prefix.length + 1 : 0)), markOf(line.slice(0, 2))] as const);
  return { marks: Object.fromEntries(marks), more: lines.length - marks.length };
}
