// `snaffle explain`: the gate's decision on a command's text. Nothing is started.
import { createInterface } from "node:readline";
import { UsageError, UserError } from "../../base/errors.ts";
import { parseJson } from "../../base/json.ts";
import { inert } from "../../base/text.ts";
import { loadConfig } from "../../config/load.ts";
import { placesFor } from "../../config/places.ts";
import { createSecrets } from "../../config/secrets.ts";
import { createGate } from "../../engine/gate/gate.ts";
import { createExec } from "../../exec/exec.ts";
import type { Verdict } from "../../plugin/services.ts";
import { blobFolder } from "../../session/shelf.ts";
import { defineSubcommand, JSON_FLAG } from "../cli.ts";
import { printLine, say } from "../output.ts";
import { FLAGS, GATE_FLAGS, openParams, type RunFlags } from "./run.ts";

/** A line that could not be judged would not run either. */
type Answer = Verdict & { error?: true };

async function judgeWith(flags: RunFlags): Promise<(command: string) => Promise<Answer>> {
  const { env } = process;
  const { workspace, trust = false, settings: overrides = {} } = await openParams(flags);
  const places = placesFor(workspace, env);
  const config = await loadConfig({ places, env, trust, overrides });
  for (const warning of config.warnings) say(`warning: ${warning}`);
  const core = {
    places,
    env,
    secrets: createSecrets({ places, env, config: () => config }),
    settings: () => config.settings,
    layers: () => config.layers,
    blobFolder: blobFolder(places.home, "explain"),
  };
  const { boundary, run } = createExec({ ...core, warn() {}, permit: (request) => gate.permit(request) });
  const gate = createGate({
    ...core,
    exec: { boundary, run, sandbox: async () => "bubblewrap" },
    ask: async () => undefined,
  });
  await gate.warm();
  return (command) =>
    gate.judge([{ kind: "run", command, cwd: places.workspace, unsandboxed: false }]).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      return { decision: "deny", reason: error.message, error: true };
    });
}

const BAD_LINE: Answer = { decision: "deny", reason: 'The line is not JSON such as {"command": "ls"}.', error: true };

export default defineSubcommand({
  usage: {
    "explain COMMAND...": "What the gate would decide about a shell command, and why",
    "explain < FILE": "The same for JSON lines: {command} in, {decision, reason} out",
  },
  flags: { workspace: FLAGS.workspace, "add-dir": FLAGS["add-dir"], ...GATE_FLAGS, json: JSON_FLAG },
  examples: ["snaffle explain 'git reset --hard'", "snaffle explain --strict --json -- rm -rf build"],
  async run(args, flags) {
    if (args.length === 0 && process.stdin.isTTY) throw new UsageError("Name a command: snaffle explain 'git push'");
    const judge = await judgeWith(flags);
    if (args.length > 0) {
      const answer = await judge(args.join(" "));
      if (answer.error && !flags.json) throw new UserError(answer.reason);
      printLine(flags.json ? JSON.stringify(answer) : inert(`${answer.decision}: ${answer.reason}`));
      return answer.error ? 1 : 0;
    }
    for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
      const { command } = (parseJson(line.trim()) ?? {}) as { command?: unknown };
      if (line.trim()) printLine(JSON.stringify(typeof command === "string" ? await judge(command) : BAD_LINE));
    }
  },
});
