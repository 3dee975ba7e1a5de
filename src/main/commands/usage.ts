import { UsageError } from "../../base/errors.ts";
import { defineSubcommand } from "../cli.ts";

export default defineSubcommand({
  usage: { usage: "" },
  flags: {},
  run() {
    throw new UsageError("This build has no usage command.");
  },
});
