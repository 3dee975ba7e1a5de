// An agent starts its own servers unwatched. Where it could have written a server's code, that code stays in the sandbox.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { messageOf } from "../../base/errors.ts";
import { isWithin, realPath } from "../../base/files.ts";
import { shellQuote } from "../../base/text.ts";
import { isScript } from "../../config/programs.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { startSandboxed } from "../../plugin/sandboxed.ts";
import type { Launch } from "./launch.ts";
import type { Started } from "./stdio.ts";

/**
 * Nobody can list what a program loads, so this goes by where it starts and by what it is given to run: each script,
 * and the first path among its arguments. A later path, such as a folder to serve, is data.
 */
export async function needsSandbox({ places, exec }: PluginApi, { command, args, cwd }: Launch): Promise<boolean> {
  const isOpen = (path: string) => {
    const access = exec.boundary.accessTo(path);
    // A read-only folder in the workspace still finds its packages in the folders above it.
    return access === "write" || (access === "read" && isWithin(path, places.workspace));
  };
  const pathsIn = (words: string[]) =>
    words.filter((word) => word.includes("/") || existsSync(resolve(cwd, word))).map((word) => resolve(cwd, word));
  const given = pathsIn(args.flatMap((arg) => arg.split(/["'\s;&|()<>=`]+/)).filter(Boolean));
  const code = [cwd, ...pathsIn([command]), ...given.slice(0, 1), ...[...given, ...pathsIn(args)].filter(isScript)];
  const isInReach = code.some((path) => isOpen(path) || isOpen(attempt(() => realPath(path)) ?? path));
  return isInReach && (await exec.sandbox()) !== "none";
}

export function startConfined(api: PluginApi, { command, args, cwd, ownEnv }: Launch): Started {
  const { stdin, stdout, stderr, running, kill } = startSandboxed(api, {
    command: [command, ...args].map(shellQuote).join(" "),
    cwd: api.exec.boundary.accessTo(cwd) === "hidden" ? api.places.workspace : cwd,
    env: ownEnv,
  });
  const exited = running
    .then(({ exitCode }) => exitCode ?? "ended", messageOf)
    .then((status) => `${status}, in the sandbox, since the agent can write where its code is`)
    .finally(() => stdout.end());
  return { stdin, stdout, stderr, exited, terminate: kill, kill };
}
