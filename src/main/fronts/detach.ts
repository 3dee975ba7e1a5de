// Handing a terminal's session over to the daemon.
import { resolve } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import { openSession } from "../../client/session.ts";
import type { Params, SessionStatus } from "../../protocol/methods.ts";
import { reachDaemon } from "../daemon-control.ts";

/** A run's parameters as another process needs them. */
export const forDaemon = (params: Params<"session.open">): Params<"session.open"> => ({
  ...params,
  workspace: resolve(params.workspace),
  env: process.env as Record<string, string>,
  attended: true,
});

/** Reaches the daemon first, so that a failure leaves the session where it is. Call the result once this process has closed the session. */
export async function prepareHandover(
  params: Params<"session.open">,
  status: () => Promise<SessionStatus>,
): Promise<() => Promise<void>> {
  if ((await status()).seq === 0)
    throw new UsageError("There is nothing to hand over yet. `snaffle attach --new` starts a session in the daemon.");
  const connection = await reachDaemon();
  const { id, workspace, running, model, thinking, permission, profile } = await status();
  const settings = {
    ...params.settings,
    model: model ?? undefined,
    thinking: thinking ?? undefined,
    permission,
    profile,
  };
  const trust = params.trust && workspace === resolve(params.workspace);
  return async () => {
    const session = await openSession(
      connection,
      forDaemon({ workspace, resume: id, exclusive: true, trust, settings }),
    );
    if (running)
      await session.call("session.send", { inputId: randomId(), text: "Go on from where you were interrupted." });
    process.stdout.write(
      `The daemon has the session${running ? " and goes on with it" : ""}.\nTo return to it: snaffle attach ${id.slice(0, 8)}\n`,
    );
  };
}
