import { UsageError } from "../../base/errors.ts";
import { defineSubcommand, WORKSPACE_FLAG } from "../cli.ts";

const WITHOUT_A_TERMINAL = `Setup asks questions, so it needs a terminal. In a script, set a key such as ANTHROPIC_API_KEY, or run:
  snaffle secret set PROVIDER < KEY_FILE
  snaffle config set providers.PROVIDER.api_key secret:PROVIDER
  snaffle config set model PROVIDER/ID`;

export default defineSubcommand({
  usage: { setup: "Choose a provider, its key and a model, try them, and start working" },
  flags: { workspace: WORKSPACE_FLAG },
  examples: ["snaffle setup"],
  async run(_, { workspace = "." }) {
    if (!process.stdin.isTTY || !process.stdout.isTTY) throw new UsageError(WITHOUT_A_TERMINAL);
    return (await import("../fronts/terminal.ts")).runTerminal("/setup", { workspace }, {});
  },
});
