import { agentsResident } from "../../../agents/index.ts";
import { tryLock, withLock } from "../../../base/lock.ts";
import { connect, socketPath } from "../../../client/connect.ts";
import { makePrivateFolder, placesFor } from "../../../config/places.ts";
import { createHost } from "../../../host/host.ts";
import type { Connection } from "../../../protocol/methods.ts";
import { BUILT_IN_PLUGINS } from "../../plugins.ts";

/** Where no daemon is running, this process stands in for it, and runs nothing. */
export async function withAgents<Value>(work: (connection: Connection) => Promise<Value>): Promise<Value> {
  const env = { ...process.env };
  const { home, workspace } = placesFor(".", env);
  makePrivateFolder(home);
  const alone = await withLock(`${socketPath(home)}.start`, async () => {
    const release = await tryLock(socketPath(home));
    if (!release) return;
    const host = createHost({ env, plugins: BUILT_IN_PLUGINS });
    host.admit(agentsResident({ home, env, workspace, host, log() {} }));
    return { value: await work(host.connect()).finally(() => host.close().finally(release)) };
  });
  return alone ? alone.value : work(await connect({ home }));
}
