// Runs the task suite on a model. docs/eval.md is its manual.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { scriptedModel } from "../dist/testing.js";
import { HARNESSES, isBuiltIn } from "./harnesses.mjs";
import { layOut, passes, put, referenceCalls, TASKS } from "./tasks.mjs";

const USAGE = `npm run eval -- --model PROVIDER/ID|reference|nothing [--pi PATH] [--harness snaffle|pi]
  [--only PATTERN] [--runs 1] [--max-steps 30] [--minutes 10] [--max-output TOKENS] [--out DIR] [--json]`;
const SCRIPTS = { reference: referenceCalls, nothing: () => [] };
const FIGURES = ["steps", "input", "output", "calls", "failedCalls", "errors"];

function refuse(why) {
  console.error(`${why}\n${USAGE}`);
  process.exit(2);
}

function readFlags() {
  const texts = ["model", "pi", "harness", "only", "runs", "max-steps", "minutes", "max-output", "out"];
  const options = { ...Object.fromEntries(texts.map((name) => [name, { type: "string" }])), json: { type: "boolean" } };
  try {
    return { runs: 1, "max-steps": 30, minutes: 10, only: "", ...parseArgs({ options }).values };
  } catch (error) {
    refuse(error.message);
  }
}

const flags = readFlags();
const tasks = TASKS.filter(({ name }) => name.match(flags.only));
const harnesses = flags.harness ? [flags.harness] : ["snaffle", ...(flags.pi ? ["pi"] : [])];
if (!flags.model) refuse("Name a model.");
if (tasks.length === 0) refuse(`No task's name matches ${flags.only}.`);
if (!["runs", "max-steps", "minutes", "max-output"].every((name) => (flags[name] ?? 1) > 0))
  refuse("Counts must be above 0.");
if (!harnesses.every((name) => name === "snaffle" || (name === "pi" && flags.pi)))
  refuse("--harness is snaffle, or pi together with --pi.");
if (harnesses.includes("pi") && (flags.model in SCRIPTS || isBuiltIn(flags.model)))
  refuse("pi needs a model that is served: a provider's, or one at SNAFFLE_BASE_URL.");
if (harnesses.includes("pi") && flags["max-output"] && !process.env.SNAFFLE_BASE_URL)
  refuse("pi takes --max-output only for a model at SNAFFLE_BASE_URL.");

const out = resolve(flags.out ?? join(import.meta.dirname, "results", new Date().toISOString().replaceAll(":", "")));
// Every task runs at one path, so that a server's prompt cache holds from task to task.
const scratch = mkdtempSync("/var/tmp/snaffle-eval-");
const [root, workspace] = [join(scratch, "home"), join(scratch, "home/project")];
process.on("exit", () => rmSync(scratch, { recursive: true, force: true })).on("SIGINT", () => process.exit(130));

const envFor = ({ model, base_url, api_key }) => ({
  SNAFFLE_MODEL: model,
  SNAFFLE_BASE_URL: base_url,
  SNAFFLE_API_KEY: api_key,
});

async function attempt(harness, task, transcript) {
  rmSync(root, { recursive: true, force: true });
  layOut(task, workspace);
  const script = SCRIPTS[flags.model]?.(task);
  const scripted = script && (await scriptedModel(script, { otherwise: "Done." }));
  const { command, env } = HARNESSES[harness].start({
    root,
    prompt: task.prompt,
    maxOutput: flags["max-output"] && Number(flags["max-output"]),
    pi: flags.pi && resolve(flags.pi),
    env: { ...process.env, HOME: root, SNAFFLE_MODEL: flags.model, ...(scripted && envFor(scripted.settings)) },
  });

  const figures = Object.fromEntries(FIGURES.map((name) => [name, 0]));
  const timeout = flags.minutes * 60_000;
  const child = spawn(command[0], command.slice(1), {
    cwd: workspace,
    env,
    timeout,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const closed = once(child, "close");
  put(transcript, "");
  let complaints = "";
  child.stderr.on("data", (piece) => (complaints += piece));
  for await (const line of createInterface(child.stdout)) {
    appendFileSync(transcript, `${line}\n`);
    if (child.killed) continue;
    const counted = HARNESSES[harness].count(JSON.parse(line)) ?? {};
    for (const [name, amount] of Object.entries(counted)) figures[name] += amount;
    // pi has no step limit, so both are stopped alike: once a call of the last step has finished.
    if ("calls" in counted && figures.steps >= flags["max-steps"]) child.kill();
  }
  const [code] = await closed;
  scripted?.close();
  // At the first attempt, no reply means a wrong set-up. Later it is a failed request.
  if (figures.steps === 0 && !child.killed && !results.some((result) => result.harness === harness))
    throw new Error(`${harness} got no reply from the model (exit code ${code}). See ${transcript}\n${complaints}`);
  return { harness, task: task.name, solved: passes(task, workspace), stopped: child.killed, ...figures };
}

function summarise(harness, results) {
  const own = results.filter((result) => result.harness === harness);
  const total = (name) => own.reduce((sum, result) => sum + result[name], 0);
  const totals = Object.fromEntries(["solved", "stopped", ...FIGURES].map((name) => [name, total(name)]));
  return { attempts: own.length, percent: Math.round((100 * totals.solved) / own.length), ...totals };
}

mkdirSync(out, { recursive: true });
const results = [];
for (let run = 1; run <= flags.runs; run++) {
  for (const harness of harnesses) {
    for (const task of tasks) {
      const result = await attempt(harness, task, join(out, harness, `${task.name}.${run}.jsonl`)).catch((error) => {
        console.error(error.message);
        process.exit(1);
      });
      results.push(result);
      appendFileSync(join(out, "results.jsonl"), `${JSON.stringify(result)}\n`);
      console.error(`${result.solved ? "solved" : "failed"}  ${harness}  ${task.name}  steps: ${result.steps}`);
    }
  }
}

const summary = Object.fromEntries(harnesses.map((harness) => [harness, summarise(harness, results)]));
if (flags.json) console.log(JSON.stringify({ summary, results }));
else console.table(summary);
console.error(`Transcripts are in ${out}`);
