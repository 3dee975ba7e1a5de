import { UsageError } from "../../base/errors.ts";
import { defineSubcommand } from "../cli.ts";

export default defineSubcommand({
  usage: { secret: "" },
  flags: {},
  run() {
    throw new UsageError("This build has no secret command.");
  },
});
