import { chmodSync, mkdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { codeOf, ifExists, UsageError } from "../base/errors.ts";
import { isWithin, realPath } from "../base/files.ts";
import type { Env, Places } from "../plugin/services.ts";

export function placesFor(folder: string, env: Env): Places {
  const workspace = realPath(resolve(folder));
  if (!statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`The workspace ${workspace} is not a folder. Make it, or name another with --workspace.`);
  }
  const userHome = realPath(resolve(env.HOME || process.getBuiltinModule("node:os").homedir()));
  return { workspace, userHome, home: realPath(resolve(env.SNAFFLE_HOME || join(userHome, ".snaffle"))) };
}

export const makePrivateFolder = (folder: string): void => void mkdirSync(folder, { recursive: true, mode: 0o700 });

/** The home holds keys and conversations, so one that was made by hand is closed to others too. */
export function keepHomePrivate({ home, userHome }: Places): void {
  const stats = ifExists(() => statSync(home, { throwIfNoEntry: false }));
  // A folder that is shared on purpose, such as /tmp or the user's home itself, is not ours to close.
  if (!stats || stats.uid !== process.getuid?.() || stats.mode & 0o1000 || isWithin(userHome, home)) return;
  try {
    if (stats.mode & 0o077) chmodSync(home, stats.mode & 0o700);
  } catch (error) {
    if (codeOf(error) !== "EROFS") throw error;
  }
}

export type Scope = "user" | "project";

export const configFile = ({ home, workspace }: Places, scope: Scope): string =>
  join(scope === "user" ? home : join(workspace, ".snaffle"), "config.toml");
