import { ensureToken } from "../../servers/token.ts";
import { defineSubcommand } from "../cli.ts";
import { ownHome } from "../daemon-control.ts";
import { printLine } from "../output.ts";

export default defineSubcommand({
  usage: { token: "Print the token that the daemon's HTTP and TCP clients must send" },
  flags: { new: { type: "boolean", help: "Replace it. The old one opens no more connections" } },
  examples: [
    'curl localhost:7420/message -H "authorization: Bearer $(snaffle token)" -d \'{"text": "Hello", "chat_id": "me"}\'',
  ],
  run: async (_, flags) => printLine(await ensureToken(ownHome(), flags.new)),
});
