// The command and the environment that the service gets. Its file is readable text, so no secret goes in.
import { realPath } from "../../base/files.ts";
import { passwordIn } from "../../config/layers.ts";
import { KEY_VARIABLES } from "../../config/secrets.ts";
import { VARIABLES } from "../../config/sources.ts";
import type { Env, Places } from "../../plugin/services.ts";
import type { Program } from "./manager.ts";

const CARRIED = /^(PATH|LANG|TZ|SNAFFLE_PORT|SNAFFLE_LOG_LEVEL|NODE_EXTRA_CA_CERTS|(HTTPS?|NO)_PROXY)$/i;
/** Homebrew's links outlive an upgrade, which removes the file that they lead to. */
const STABLE_NODES = ["/opt/homebrew/bin/node", "/usr/local/bin/node"];

export function programOf(args: string[], { home }: Places, env: Env): Program {
  const node = STABLE_NODES.find((link) => realPath(link) === process.execPath) ?? process.execPath;
  const carried = Object.entries(env).filter(([name, value]) => value && CARRIED.test(name) && !passwordIn(value));
  return {
    // The link as it was called, which an update turns to the new version.
    command: [node, process.argv[1]!, "daemon", "run", ...args],
    variables: { ...Object.fromEntries(carried), SNAFFLE_HOME: home },
  };
}

/** The variables of this shell that snaffle reads, and that the service will lack. */
export const leftBehind = ({ variables }: Program, env: Env): string[] =>
  Object.keys(env).filter(
    (name) =>
      env[name] &&
      !variables[name] &&
      (CARRIED.test(name) || [...KEY_VARIABLES, ...Object.values(VARIABLES)].includes(name)),
  );
