// Git, outside the sandbox. It starts no hook, file monitor or upkeep, asks nothing, and fetches only where told to.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { UserError } from "./errors.ts";
import { oneLine } from "./text.ts";

type Variables = Record<string, string | undefined>;

/** Input and output are Latin-1, so that any file name and any patch keeps its bytes. */
export type Git = (args: string[], options?: { cwd?: string; env?: Variables; input?: string }) => Promise<string>;

export const asText = (raw: string): string => Buffer.from(raw, "latin1").toString();
export const asRaw = (text: string): string => Buffer.from(text).toString("latin1");
/** The entries of a listing that was asked for with `-z`. */
export const namesIn = (listing: string): string[] => listing.split("\0").slice(0, -1);

/** For a call that is to reach another repository. One that stalled would wait for ever. */
export const FETCHING = {
  GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh",
  GIT_HTTP_LOW_SPEED_LIMIT: "1",
  GIT_HTTP_LOW_SPEED_TIME: "300",
};

/** Near the longest string that Node can hold. Past that it would crash. */
const MOST_OUTPUT = 400e6;
const OFF = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=",
  "core.sparseCheckout=false",
  "submodule.recurse=false",
  "gc.auto=0",
  "maintenance.auto=false",
].flatMap((each) => ["-c", each]);
/** Set inside a git hook, these would lead to the user's own index. */
const OF_A_REPOSITORY = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|CONFIG_PARAMETERS)$/;

/** A `detached` git is spared the Ctrl+C that is meant for snaffle, and has no terminal at which SSH could ask. */
export function openGit(program: string, outer: Variables, manner: { timeout?: number; detached?: boolean } = {}): Git {
  const usual = {
    ...Object.fromEntries(Object.entries(outer).filter(([name]) => !OF_A_REPOSITORY.test(name))),
    GIT_TERMINAL_PROMPT: "0",
    GIT_ALLOW_PROTOCOL: "",
  };
  return (args, { cwd = "/", env, input } = {}) =>
    new Promise((done, fail) => {
      const child = spawn(program, [...OFF, ...args], { cwd, env: { ...usual, ...env }, ...manner });
      let [output, complaint] = ["", ""];
      const failed = (why: string) => fail(new UserError(`git ${args[0]} failed: ${oneLine(why, 300)}`));
      child.on("error", ({ code, message }: NodeJS.ErrnoException) =>
        failed(code !== "ENOENT" ? message : existsSync(cwd) ? "git is not installed." : `${cwd} is gone.`),
      );
      // What git started may hold its output open.
      child.on("exit", () => child.killed && failed("it took too long."));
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
