import { UsageError } from "../../base/errors.ts";
import { defineSubcommand } from "../cli.ts";

export default defineSubcommand({
  usage: { plugins: "" },
  flags: {},
  run() {
    throw new UsageError("This build has no plugins command.");
  },
});
