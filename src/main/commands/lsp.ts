import { UsageError } from "../../base/errors.ts";
import { defineSubcommand } from "../cli.ts";

export default defineSubcommand({
  usage: { lsp: "" },
  flags: {},
  run() {
    throw new UsageError("This build has no lsp command.");
  },
});
