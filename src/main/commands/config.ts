import { UsageError } from "../../base/errors.ts";
import { defineSubcommand } from "../cli.ts";

export default defineSubcommand({
  usage: { config: "" },
  flags: {},
  run() {
    throw new UsageError("This build has no config command.");
  },
});
