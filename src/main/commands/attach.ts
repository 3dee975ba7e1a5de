import { UsageError } from "../../base/errors.ts";
import type { Choices } from "../../protocol/events.ts";
import type { Connection, Params } from "../../protocol/methods.ts";
import { showTerminalUi } from "../../ui/terminal/terminal.ts";
import { defineSubcommand } from "../cli.ts";
import { reachDaemon } from "../daemon-control.ts";
import { forDaemon } from "../fronts/detach.ts";
import { terminalOptions } from "../fronts/terminal.ts";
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

/** A session that is in memory is shared as it was opened, so a flag such as --strict would be lost on it. */
async function applyFlags(connection: Connection, id: string, { settings = {}, trust }: Params<"session.open">) {
  const open = (await connection.call("daemon.status", {})).sessions.filter((each) => each.id.startsWith(id));
  if (open.length !== 1) return;
  const { model, thinking, permission, profile, ...others } = settings as Choices;
  if (trust || Object.keys(others).length > 0)
    throw new UsageError(
      "That session is open in the daemon, so only its mode, model, thinking and profile can change. Leave the other flags out, or add --fork or --new.",
    );
  if (Object.keys(settings).length > 0)
    await connection.call("session.configure", { session: open[0]!.id, model, thinking, permission, profile });
}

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
    if (resume && !given.fork) await applyFlags(connection, resume, params);
    const converse = await showTerminalUi({
      ...terminalOptions("", { ...params, resume }, given),
      attached: true,
      commands: { detach: { description: "Leave, and let the daemon go on", run: (desk) => desk.leave(0) } },
    });
    return converse(connection);
  },
});
