import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UsageError } from "../base/errors.ts";
import { realPath } from "../base/files.ts";
import type { Env, Places } from "../plugin/services.ts";

export function placesFor(folder: string, env: Env): Places {
  const workspace = realPath(resolve(folder));
  if (!statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`The workspace ${workspace} is not a folder. Make it, or name another with --workspace.`);
  }
  const userHome = realPath(resolve(env.HOME || process.getBuiltinModule("node:os").homedir()));
  return { workspace, userHome, home: realPath(resolve(env.SNAFFLE_HOME || join(userHome, ".snaffle"))) };
}
