// The user's part and the narrator's, on whichever stage shows them.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { TurnReport } from "../../protocol/events.ts";
import { CHECK, FILES, LEFTOVER, SOURCE } from "./project.ts";

export interface Stage {
  narrate(text: string): Promise<void>;
  send(text: string): Promise<TurnReport>;
  command(name: string, argument: string): Promise<void>;
}

const OWN_LINE = "// TODO: tips\n";

/** Says whether all went as told. */
export async function tour(stage: Stage, workspace: string): Promise<boolean> {
  const source = join(workspace, SOURCE);
  await stage.narrate(
    "DEMO: the model is a script. The tools, the gate, the check and undo are real, and work on a throwaway project.",
  );
  await stage.narrate(`This project asks before rm, and no work counts as done until \`${CHECK}\` passes.`);
  const report = await stage.send("The test fails. Fix it, and tidy up.");
  if (!report.check?.passed) {
    await stage.narrate("The turn ended before the check had passed, so the demo stops here.");
    return false;
  }

  await stage.narrate("The model claimed success too early. snaffle ran the check itself, and sent it back to work.");
  await stage.narrate(`Now you add a line of your own to ${SOURCE}, and then think better of the agent's work.`);
  appendFileSync(source, OWN_LINE);
  await stage.command("undo", "--yes");
  if (readFileSync(source, "utf8") !== FILES[SOURCE] + OWN_LINE || !existsSync(join(workspace, LEFTOVER))) {
    await stage.narrate("Undo did not take the work back. `snaffle doctor` says what this machine lacks.");
    return false;
  }
  const restored = report.denials.length === 0 ? `, ${LEFTOVER} is back` : "";
  await stage.narrate(`The agent's edits are gone${restored}, and your line is still there.`);
  await stage.narrate("For real work, run `snaffle setup`, or `snaffle --model local`, which needs no key.");
  return true;
}
