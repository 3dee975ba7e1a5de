// A scratch home and workspace, in which a benchmark runs the built command against the scripted model.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scriptedModel } from "../dist/testing.js";

export const BIN = join(import.meta.dirname, "../bin/snaffle.js");

export const range = (count) => Array.from({ length: Number(count) }, (_, index) => index);
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
export const text = (bytes) =>
  "const result = await parse(input, options); // a line of source\n".repeat(bytes / 64 + 1).slice(0, bytes);

export function scratch() {
  const root = mkdtempSync("/var/tmp/snaffle-bench-");
  process.on("exit", () => rmSync(root, { recursive: true, force: true }));
  mkdirSync(join(root, "work"));
  const env = {
    PATH: process.env.PATH,
    HOME: root,
    SNAFFLE_MODEL: "anthropic/claude-sonnet-4-6",
    SNAFFLE_CONTEXT_WINDOW: "1000000",
    SNAFFLE_API_KEY: "bench-key-not-real",
  };

  /** `name` is relative to the home, and the workspace is `work/`. */
  function put(name, content) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }

  /** Plays steps to their end, and gives the result record. A step that is a function also gets the process. */
  async function play(steps, args = [], input = undefined) {
    const withChild = (step) => (typeof step === "function" ? (request) => step(request, child) : step);
    const model = await scriptedModel(steps.map(withChild), { otherwise: "Done.", forgetful: true });
    const startedAt = performance.now();
    const child = spawn(process.execPath, [BIN, "-p", "Do the task.", "--output-format", "json", ...args], {
      cwd: join(root, "work"),
      env: { ...env, SNAFFLE_BASE_URL: model.url },
      stdio: [input ? "pipe" : "ignore", "pipe", "ignore"],
    });
    child.stdin?.end(input);
    let printed = "";
    child.stdout.on("data", (piece) => (printed += piece));
    const [code] = await once(child, "close");
    model.close();
    if (code !== 0) throw new Error(`The run ended with ${code}: ${printed}`);
    return { ...JSON.parse(printed), msToLastRequest: model.requests[0].at - startedAt };
  }

  /** Makes the workspace a git repository of this many small files. */
  function repository(files) {
    for (const index of range(files))
      put(`work/src/${index % 500}/file-${index}.ts`, `export const name${index} = 1;\n`);
    const git = "git -c user.name=b -c user.email= -c gc.auto=0 -c maintenance.auto=false";
    execFileSync("sh", ["-c", `git init -q && git add . && ${git} commit -qm Start`], { cwd: join(root, "work") });
  }

  return { root, env, put, play, repository };
}

export const printTimes = (times) =>
  console.table(Object.fromEntries(Object.entries(times).map(([name, ms]) => [name, { ms: Number(ms.toFixed(1)) }])));
