import { version } from "../../../package.json";
import { UsageError } from "../../base/errors.ts";
import { readAttachments } from "../../client/attachment.ts";
import { placesFor } from "../../config/places.ts";
import type { Params } from "../../protocol/methods.ts";
import type { FrontCommand } from "../../ui/terminal/commands.ts";
import { showTerminalUi, type TerminalOptions } from "../../ui/terminal/terminal.ts";
import type { RunFlags } from "../commands/run.ts";

export function terminalOptions(words: string, params: Params<"session.open">, flags: RunFlags): TerminalOptions {
  const { env, stdout } = process;
  return {
    params,
    surroundings: { ...placesFor(params.workspace, env), version },
    plain: Boolean(flags.plain || env.SNAFFLE_PLAIN || env.TERM === "dumb" || !stdout.isTTY),
    pick: flags.resume === "",
    prompt: words.trim(),
    attachments: readAttachments(flags.image),
  };
}

export async function runTerminal(words: string, params: Params<"session.open">, flags: RunFlags): Promise<number> {
  // Nobody is there to type, and a pipe must not answer approvals.
  if (!process.stdin.isTTY) return (await import("./print.ts")).runPrint(words, params, flags);
  const forPrint = (["output-format", "json-schema"] as const).find((flag) => flags[flag]);
  if (forPrint) throw new UsageError(`--${forPrint} needs -p.`);

  let handOver: (() => Promise<void>) | undefined;
  const detach: FrontCommand = {
    description: "Hand this session to the daemon, and leave",
    async run(desk) {
      if (params.worktree)
        throw new UsageError("This worktree is merged back when you leave, so its session cannot be detached.");
      const { prepareHandover } = await import("./detach.ts");
      handOver = await prepareHandover(params, () => desk.session!.call("session.status", {}));
      Object.assign(desk, { wayBack: undefined, handingOver: true });
      desk.leave(0);
    },
  };
  const converse = await showTerminalUi({ ...terminalOptions(words, params, flags), commands: { detach } });
  // The host's code loads only now, with the editor already taking keys.
  const code = await (await import("../local.ts")).withHost(converse);
  await handOver?.();
  if (code === 0) await (await import("../update/notice.ts")).mentionUpdate().catch(() => {});
  return code;
}
