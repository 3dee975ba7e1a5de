import { UsageError } from "../../base/errors.ts";
import { defineSubcommand } from "../cli.ts";

export default defineSubcommand({
  usage: { undo: "" },
  flags: {},
  run() {
    throw new UsageError("This build has no undo command.");
  },
});
