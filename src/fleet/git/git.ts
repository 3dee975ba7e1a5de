// Git, outside the sandbox. Over a task's files it runs with a git folder that the task cannot reach and with no
// settings at all, so no file can name a hook or a filter for it to start.
import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import { oneLine } from "../../base/text.ts";
import { DEFAULTS } from "../../config/defaults.ts";
import { createBoundary } from "../../exec/boundary/boundary.ts";
import { findProgram } from "../../exec/processes.ts";
import type { Env, Places } from "../../plugin/services.ts";

/** Git's input and output are Latin-1 here, so that any file name and any patch keeps its bytes. */
export type Git = (args: string[], options?: { cwd?: string; env?: Env; input?: string }) => Promise<string>;

export const asText = (raw: string): string => Buffer.from(raw, "latin1").toString();
export const asRaw = (text: string): string => Buffer.from(text).toString("latin1");
export const namesIn = (listing: string): string[] => listing.split("\0").slice(0, -1);
export const NO_SETTINGS = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_COUNT: "0" };

/** Near the longest string that Node can hold. Past that it would crash, and take every other task with it. */
const MOST_OUTPUT = 400e6;
const OFF = ["core.hooksPath=/dev/null", "core.fsmonitor=", "gc.auto=0", "maintenance.auto=false"].flatMap((each) => [
  "-c",
  each,
]);
/** Set inside a git hook, these would lead to the user's own index. */
const OF_A_REPOSITORY = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|CONFIG_PARAMETERS)$/;

export function findGit(places: Places, userEnv: Env): Git {
  const layout = createBoundary({ places, env: userEnv, settings: () => DEFAULTS, blobFolder: places.home }).layout();
  const program = findProgram("git", userEnv.PATH, layout);
  if (!program) throw new UserError("git is not installed, and every task needs it.");
  const usual = {
    ...Object.fromEntries(Object.entries(userEnv).filter(([name]) => !OF_A_REPOSITORY.test(name))),
    GIT_TERMINAL_PROMPT: "0",
    GIT_ALLOW_PROTOCOL: "",
  };
  return (args, { cwd = "/", env, input } = {}) =>
    new Promise((done, fail) => {
      // Detached, it is spared the Ctrl+C that is meant for snaffle.
      const child = spawn(program, [...OFF, ...args], { cwd, env: { ...usual, ...env }, detached: true });
      let [output, complaint] = ["", ""];
      const failed = (why: string) => fail(new UserError(`git ${args[0]} failed: ${oneLine(why, 300)}`));
      child.on("error", (error) => failed(error.message));
      child.on("close", (code, signal) =>
        code === 0 ? done(output) : failed(complaint || `it ended with ${code ?? signal}`),
      );
      child.stdout.setEncoding("latin1").on("data", (text) => {
        if ((output += text).length <= MOST_OUTPUT) return;
        failed("it gave over 400 MB. Have git ignore files that large.");
        child.stdout.destroy();
      });
      child.stderr.on("data", (text) => (complaint += text));
      child.stdin.on("error", () => {}).end(input ?? "", "latin1");
    });
}

/** What `git init` makes, for less than starting git costs. Two processes may make the same one at once. */
export function makeGitFolder(folder: string, files: Record<string, string | undefined>): void {
  for (const name of ["objects", "refs"]) mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries({ HEAD: "ref: refs/heads/task\n", ...files }))
    if (text) writeAtomically(join(folder, name), text);
}
