import { UsageError } from "../../base/errors.ts";
import { defineSubcommand } from "../cli.ts";

export default defineSubcommand({
  usage: { skills: "" },
  flags: {},
  run() {
    throw new UsageError("This build has no skills command.");
  },
});
