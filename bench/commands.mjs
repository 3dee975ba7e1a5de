// Commands and tools on large inputs: 10,000 sessions, a 50 MB file, a 1 MB message, and with --files N a large repository.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { bash, call, edit, read } from "../dist/testing.js";
import { BIN, median, range, scratch, text } from "./scratch.mjs";

const { files } = parseArgs({ options: { files: { type: "string", default: "1000" } } }).values;
const { root, env, put, play } = scratch();
const cwd = join(root, "work");
const figures = {};

function time(name, args, runs = 5) {
  const times = range(runs + 1).map(() => {
    const startedAt = performance.now();
    const { status, stderr } = spawnSync(process.execPath, args, { cwd, env, maxBuffer: 2 ** 30 });
    if (status !== 0) throw new Error(`${name} ended with ${status}: ${stderr}`);
    return performance.now() - startedAt;
  });
  figures[name] = median(times.slice(1));
}
const timeCommand = (line, runs) => time(line, [BIN, ...line.split(" ")], runs);

/** The time from a reply to the next request. */
async function timeCalls(calls) {
  const requests = [];
  const steps = [...Object.values(calls), "Done."].map((step) => (request) => (requests.push(request), step));
  const record = await play(steps);
  const failed = requests.at(-1).blocks.find(({ isError }) => isError);
  if (failed) throw new Error(failed.text);
  Object.keys(calls).forEach((name, index) => (figures[name] = requests[index + 1].at - requests[index].answeredAt));
  return record;
}

put("empty.cjs", "");
time("an empty Node program", [join(root, "empty.cjs")], 21);
for (const line of ["--version", "--help"]) timeCommand(line, 21);

for (const index of range(files)) put(`work/src/${index % 500}/file-${index}.ts`, `export const name${index} = 1;\n`);
execFileSync("sh", ["-c", "git init -q && git add . && git -c user.name=b -c user.email= commit -qm Start"], { cwd });
await timeCalls({ "first command in a new workspace": bash("true") });
const { session_id, session_path } = await timeCalls({
  grep: call("grep", { pattern: "name777\\b" }),
  find: call("find", { pattern: "**/file-777.ts" }),
  edit: edit("src/0/file-0.ts", "= 1", "= 2"),
});
for (const line of ["diff", "doctor", "config list", "skills list", "explain ls", "trace"]) timeCommand(line, 3);

put("work/big.log", `${text(50 * 2 ** 20)}\nthe last line\n`);
await timeCalls({
  "50 MB: read the start": read("big.log"),
  "50 MB: read the end": call("read", { file_path: "big.log", offset: 780_000 }),
  "50 MB: grep": call("grep", { pattern: "last line", path: "big.log" }),
  "50 MB: edit": edit("big.log", "the last line", "the end"),
  "50 MB: cat": bash("cat big.log"),
});

const log = readFileSync(session_path, "utf8");
for (const index of range(10_000)) {
  const id = String(index).padStart(session_id.length, "0");
  put(`.snaffle/sessions/${id}.jsonl`, log.replaceAll(session_id, id));
}
for (const line of ["sessions list", "sessions search --all nowhere", "usage"]) timeCommand(line, 3);
figures["--continue, to the first request"] = (await play(["Done."], ["--continue"])).msToLastRequest;
figures["a 1 MB message, to the first request"] = (await play(["Done."], [], text(2 ** 20))).msToLastRequest;

console.table(Object.fromEntries(Object.entries(figures).map(([name, ms]) => [name, { ms: Number(ms.toFixed(1)) }])));
