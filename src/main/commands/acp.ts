import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { ndJsonStream } from "@agentclientprotocol/sdk";
import { fenced } from "../../base/text.ts";
import type { View } from "../../protocol/views.ts";
import { acpAgent } from "../../servers/acp/agent.ts";
import { viewText } from "../../ui/print/view.ts";
import { defineSubcommand } from "../cli.ts";
import { withHost } from "../local.ts";
import { FLAGS, GATE_FLAGS, openParams } from "./run.ts";

const markdown = (view: View) =>
  view.type === "text" && view.markdown ? view.text : fenced(viewText(view), view.type === "diff" ? "diff" : "");

export default defineSubcommand({
  usage: { acp: "Serve an editor on standard input and output. The flags hold for each of its sessions" },
  flags: { model: FLAGS.model, thinking: FLAGS.thinking, ...GATE_FLAGS, verify: FLAGS.verify },
  examples: ["snaffle acp"],
  async run(_, flags) {
    const defaults = await openParams(flags);
    await withHost(async (connection) => {
      const stream = ndJsonStream(
        Writable.toWeb(process.stdout),
        Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>,
      );
      const editor = acpAgent(connection, defaults, markdown).connect(stream);
      await Promise.race([editor.closed, once(process, "SIGINT"), once(process, "SIGTERM")]);
    });
  },
});
