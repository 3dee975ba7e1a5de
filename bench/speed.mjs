// What the harness adds to a run: start-up, each step, and memory. The model is scripted, and thinks for 100 ms.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { bash, call, read, scriptedModel } from "../dist/testing.js";
import { BIN, median, range, scratch } from "./scratch.mjs";

const { values } = parseArgs({
  options: {
    files: { type: "string", default: "1000" },
    steps: { type: "string", default: "100" },
    starts: { type: "string", default: "15" },
  },
});
const THINK_MS = 100;

const { root, env, put } = scratch();
const workspace = join(root, "work");
const fileName = (index) => `src/${index % 200}/${index}.txt`;

function makeRepository() {
  for (const index of range(values.files))
    put(`work/${fileName(index)}`, `${`line ${index}\n`.repeat(100)}the last line\n`);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", ...args], {
      cwd: workspace,
      env,
    });
  git("init", "-qb", "main");
  git("add", "-A");
  git("commit", "-qm", "files");
}

function residentMegabytes(pid) {
  const own = Number(/^Rss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))[1]) / 1024;
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
  );
  return children.reduce((sum, child) => sum + residentMegabytes(child), own);
}

async function run(calls) {
  let megabytes;
  async function finish() {
    await new Promise((done) => setTimeout(done, calls.length > 0 ? THINK_MS : 0));
    if (calls.length > 0 && process.platform === "linux") megabytes = residentMegabytes(child.pid);
    return "Done.";
  }
  const model = await scriptedModel([...calls.map((each) => ({ calls: [each], delayMs: THINK_MS })), finish]);
  const startedAt = performance.now();
  const child = spawn(process.execPath, [BIN, "-p", "Do the task."], {
    cwd: workspace,
    env: { ...env, SNAFFLE_BASE_URL: model.url },
    stdio: ["ignore", "ignore", "pipe"],
  });
  let said = "";
  child.stderr.on("data", (text) => (said += text));
  const [code] = await once(child, "close");
  const wholeMs = performance.now() - startedAt;
  model.close();
  if (code !== 0 || /^(warning| {2}!)/m.test(said)) throw new Error(`The run did not go cleanly:\n${said}`);

  const { requests } = model;
  const stepsMs = calls.reduce((sum, _, index) => sum + requests[index + 1].at - requests[index].answeredAt, 0);
  return {
    firstMs: requests[0].at - startedAt,
    wholeMs,
    stepMs: stepsMs / calls.length,
    megabytes,
    usage: requests[0].usage,
  };
}

async function emptyNodeMs() {
  writeFileSync(join(root, "empty.cjs"), "");
  const startedAt = performance.now();
  await once(spawn(process.execPath, [join(root, "empty.cjs")], { env }), "close");
  return performance.now() - startedAt;
}

makeRepository();
await run([bash("true")]);
const starts = [];
for (const _ of range(values.starts)) starts.push({ ...(await run([])), emptyMs: await emptyNodeMs() });
const steps = (make) => run(range(values.steps).map(make));
const shell = await steps((index) => bash(`echo ${index} | tee out-${index}.txt`));
const figures = {
  "empty Node program, ms": median(starts.map(({ emptyMs }) => emptyMs)),
  "first request, ms": median(starts.map(({ firstMs }) => firstMs)),
  "run of one reply, ms": median(starts.map(({ wholeMs }) => wholeMs)),
  "shell step, ms": shell.stepMs,
  "read step, ms": (await steps((index) => read(fileName(index)))).stepMs,
  "edit step, ms": (
    await steps((index) =>
      call("edit", { file_path: fileName(index), old_string: "the last line", new_string: "the end" }),
    )
  ).stepMs,
  "grep step, ms": (await steps((index) => call("grep", { pattern: `line ${index}$` }))).stepMs,
  "memory of the process tree, MB": shell.megabytes,
  "prompt, tokens": shell.usage.input + shell.usage.cacheWrite,
};
console.log(`Node ${process.version}, ${values.files} files`);
console.table(Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Math.round(value * 10) / 10])));
