import { defineSubcommand } from "../cli.ts";
import { connectToDaemon } from "../daemon-control.ts";
import { printLine } from "../output.ts";

export default defineSubcommand({
  usage: { ping: "Check that the daemon answers, and how fast" },
  flags: {},
  examples: ["snaffle ping || snaffle daemon start"],
  async run() {
    const connection = await connectToDaemon();
    const startedAt = performance.now();
    const { version } = await connection.call("ping", {});
    printLine(`pong from snaffle ${version} in ${(performance.now() - startedAt).toFixed(2)} ms`);
  },
});
