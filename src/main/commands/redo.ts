import { redoLast } from "../../features/undo/revert/actions.ts";
import { defineSubcommand } from "../cli.ts";
import { printOutcome, TURN_FLAGS, withTurns } from "./undo.ts";

export default defineSubcommand({
  usage: { redo: "Take back the last undo, keeping edits made since. It never asks" },
  flags: TURN_FLAGS,
  examples: ["snaffle undo --yes; snaffle redo"],
  run: (args, flags) => withTurns(args, flags, redoLast).then(printOutcome),
});
