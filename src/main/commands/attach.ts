import { UsageError } from "../../base/errors.ts";
import { defineSubcommand } from "../cli.ts";
import { forDaemon, reachDaemon } from "../fronts/detach.ts";
import { terminalOptions } from "../fronts/terminal.ts";
import { runTerminalUi } from "../../ui/terminal/terminal.ts";
import { FLAGS, openParams } from "./run.ts";

const {
  print: _print,
  worktree: _worktree,
  "output-format": _format,
  "json-schema": _schema,
  continue: _continue,
  resume: _resume,
  ...flags
} = FLAGS;

export default defineSubcommand({
  usage: { "attach [ID]": "Work in the daemon: on that session, or this folder's latest. Leaving does not stop it" },
  flags: { new: { type: "boolean", help: "Start a new session" }, ...flags },
  examples: ["snaffle attach", "snaffle attach --new --verify 'npm test'"],
  async run([id], given) {
    if (!process.stdin.isTTY)
      throw new UsageError("attach needs a terminal. A script can use the protocol: see docs/protocol.md.");
    const params = forDaemon(await openParams(given));
    const connection = await reachDaemon();
    const stored = await connection.call("sessions.list", { workspace: params.workspace, limit: 50 });
    const resume = given.new ? undefined : (id ?? stored.find(({ parent }) => !parent)?.id);
    const commands = {
      detach: {
        description: "Leave, and let the daemon go on",
        run: ({ leave }: { leave(code: number): void }) => leave(0),
      },
    };
    return runTerminalUi(connection, {
      ...terminalOptions("", { ...params, resume }, given),
      attached: true,
      commands,
    });
  },
});
