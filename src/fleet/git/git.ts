// Git, outside the sandbox. Over a task's files it runs with a git folder that the task cannot reach and with no
// settings at all, so no file can name a hook or a filter for it to start.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import { type Git, openGit } from "../../base/git.ts";
import { DEFAULTS } from "../../config/defaults.ts";
import { createBoundary } from "../../exec/boundary/boundary.ts";
import { findProgram } from "../../exec/processes.ts";
import type { Env, Places } from "../../plugin/services.ts";

export const NO_SETTINGS = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_COUNT: "0" };

export function findGit(places: Places, userEnv: Env): Git {
  const layout = createBoundary({ places, env: userEnv, settings: () => DEFAULTS, blobFolder: places.home }).layout();
  const program = findProgram("git", userEnv.PATH, layout);
  if (!program) throw new UserError("git is not installed, and every task needs it.");
  return openGit(program, userEnv, { detached: true });
}

/** What `git init` makes, for less than starting git costs. Two processes may make the same one at once. */
export function makeGitFolder(folder: string, files: Record<string, string | undefined>): void {
  for (const name of ["objects", "refs"]) mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries({ HEAD: "ref: refs/heads/task\n", ...files }))
    if (text) writeAtomically(join(folder, name), text);
}
