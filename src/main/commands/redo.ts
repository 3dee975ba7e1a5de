import { redoLast } from "../../features/undo/revert/actions.ts";
import { defineSubcommand } from "../cli.ts";
import { printOutcome } from "../output.ts";
import { TURN_FLAGS, withTurns } from "./undo.ts";

export default defineSubcommand({
  usage: { redo: "Take back the last undo, keeping edits made since. It never asks" },
  flags: TURN_FLAGS,
  examples: ["snaffle undo --yes; snaffle redo"],
  run: (_, flags) => withTurns(flags, redoLast).then(printOutcome),
});
