import { version } from "../../../package.json";
import { UsageError } from "../../base/errors.ts";
import { placesFor } from "../../config/places.ts";
import type { Params } from "../../protocol/methods.ts";
import { showTerminalUi } from "../../ui/terminal/terminal.ts";
import type { RunFlags } from "../commands/run.ts";

import { readAttachments } from "./attachments.ts";

export async function runTerminal(words: string, params: Params<"session.open">, flags: RunFlags): Promise<number> {
  const { env, stdin, stdout } = process;
  // Nobody is there to type, and a pipe must not answer approvals.
  if (!stdin.isTTY) return (await import("./print.ts")).runPrint(words, params, flags);
  const forPrint = (["output-format", "json-schema"] as const).find((flag) => flags[flag]);
  if (forPrint) throw new UsageError(`--${forPrint} needs -p.`);

  const converse = await showTerminalUi({
    params,
    surroundings: { ...placesFor(params.workspace, env), version },
    plain: Boolean(flags.plain || env.SNAFFLE_PLAIN || env.TERM === "dumb" || !stdout.isTTY),
    pick: flags.resume === "",
    prompt: words.trim(),
    attachments: readAttachments(flags.image),
  });
  // The host's code loads only now, with the editor already taking keys.
  return (await import("../local.ts")).withHost(converse);
}
