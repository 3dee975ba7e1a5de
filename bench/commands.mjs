// Each command's time from start to exit: in a repository of --files N, then with 10,000 sessions and a 1 MB message.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { bash, edit, read } from "../dist/testing.js";
import { BIN, median, printTimes, range, scratch, text } from "./scratch.mjs";

const { files } = parseArgs({ options: { files: { type: "string", default: "1000" } } }).values;
const { root, env, put, play, repository } = scratch();
const times = {};

function timeOnce(args, input) {
  const startedAt = performance.now();
  const options = { cwd: join(root, "work"), env: { ...env, SNAFFLE_PORT: "0" }, input, maxBuffer: 2 ** 30 };
  const { status, stderr } = spawnSync(process.execPath, args, options);
  if (status !== 0) throw new Error(`${args.join(" ")} ended with ${status}: ${stderr}`);
  return performance.now() - startedAt;
}

/** Runs the lines in turn, so that one can take back another, and so that a slow moment hits all alike. */
function time(lines, { runs = 5, input, suffix = "" } = {}) {
  const argsOf = (line) => (line === EMPTY ? [join(root, "empty.cjs")] : [BIN, ...line.split(" ")]);
  const rounds = range(runs + 1).map(() => lines.map((line) => timeOnce(argsOf(line), input)));
  lines.forEach((line, index) => (times[line + suffix] = median(rounds.slice(1).map((round) => round[index]))));
}

const EMPTY = "an empty Node program";
put("empty.cjs", "");
time([EMPTY, "--version", "--help"], { runs: 31 });

repository(files);
const steps = [read("src/0/file-0.ts"), edit("src/0/file-0.ts", "= 1", "= 2"), bash("touch made")];
const { session_id, session_path } = await play(steps);
const log = readFileSync(session_path, "utf8");
time(["diff", "undo --yes", "redo", "trace", "sessions show", "sessions export --format html", "explain ls", "doctor"]);
time(["config list", "config set thinking low", "secret list", "trust --show", "completion bash", "token"]);
time([
  "skills list",
  "mcp list",
  "lsp list",
  "plugins list",
  "agents list",
  "chat status",
  "service install --dry-run",
]);
time(["daemon start", "ping", "daemon status", "schedules list", "daemon stop"]);
const request = (method, params) => `${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`;
time(["rpc"], { input: request("ping", {}), suffix: ", one request" });
time(["acp"], { input: request("initialize", { protocolVersion: 1 }), suffix: ", one request" });
times["importing the library"] = median(range(5).map(() => timeOnce([join(BIN, "../../dist/index.js")])));

// An id ends in a hash of its workspace, so all of these belong to this one.
for (const index of range(10_000)) {
  const id = session_id.replace(/^\w+/, String(index).padStart(8, "0"));
  put(`.snaffle/sessions/${id}.jsonl`, log.replaceAll(session_id, id));
}
time(["sessions list", "sessions search --all nowhere", "usage"], { suffix: ", of 10,000" });
async function timeToRequest(name, args, input) {
  const taken = [];
  for (const _ of range(5)) taken.push((await play(["Done."], args, input)).msToLastRequest);
  times[`${name}, to the first request`] = median(taken);
}
await timeToRequest("--continue among 10,000", ["--continue"]);
await timeToRequest("a 1 MB message", [], text(2 ** 20));

printTimes(times);
