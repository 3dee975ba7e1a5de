import { diffLast } from "../../features/undo/revert/actions.ts";
import { defineSubcommand, JSON_FLAG } from "../cli.ts";
import { printListing, say } from "../output.ts";
import { TURN_FLAGS, withTurns } from "./undo.ts";

export default defineSubcommand({
  usage: { diff: "Show what the agent's last turn changed, which is what undo would take back" },
  flags: { json: JSON_FLAG, ...TURN_FLAGS },
  examples: ["snaffle diff", "snaffle diff --session 3f9a --json"],
  async run(_, { json, ...flags }) {
    const files = await withTurns(flags, diffLast);
    if (files.length > 0 || json) printListing(json, files, () => ({ type: "diff", files }));
    else say("No changes to show.");
  },
});
