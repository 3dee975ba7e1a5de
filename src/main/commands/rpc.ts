import { once } from "node:events";
import { createHost } from "../../host/host.ts";
import { lineChannel } from "../../servers/channels.ts";
import { serveRpc } from "../../servers/rpc.ts";
import { defineSubcommand } from "../cli.ts";
import { BUILT_IN_PLUGINS } from "../plugins.ts";

export default defineSubcommand({
  usage: { rpc: "Serve the protocol on standard input and output, until the input ends" },
  flags: {},
  examples: [`echo '{"jsonrpc": "2.0", "id": 1, "method": "sessions.list"}' | snaffle rpc`],
  async run() {
    const host = createHost({ env: { ...process.env }, plugins: BUILT_IN_PLUGINS });
    const served = serveRpc(host, lineChannel(process.stdin, process.stdout), ({ level, text }) => {
      if (level === "error") process.stderr.write(`${text}\n`);
    });
    await Promise.race([served, once(process, "SIGINT"), once(process, "SIGTERM")]);
    await host.close();
  },
});
