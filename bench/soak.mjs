// Keeps a daemon busy for an hour, and weighs it whenever it is at rest: memory, open files, threads and processes.
//   node bench/soak.mjs [--minutes 60]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { connect, openSession } from "../dist/client.js";
import { bash, call, edit, read, scriptedModel, write } from "../dist/testing.js";
import { BIN, range, scratch, text } from "./scratch.mjs";

const { minutes } = parseArgs({ options: { minutes: { type: "string", default: "60" } } }).values;
const SAMPLES = 12;
const PAUSE_MS = 4000;
const REST_MS = 8000;

const { root, env, put } = scratch();
const work = (name) => [
  write(`${name}.txt`, text(4000) + "old"),
  edit(`${name}.txt`, "old", "new"),
  call("grep", { pattern: "new" }),
  read("missing.txt"),
  bash(`seq 20000; rm ${name}.txt; sleep 600 &`),
  call("process", { action: "start", command: "sleep 600", timeout: 0.1 }),
  call("delegate", { tasks: [{ agent: "explore", brief: "Look." }] }),
  { status: 500 },
  call("bash", { command: "true", unsandboxed: true }),
];
const scripts = new Map();
function step({ blocks }) {
  const name = blocks.findLast(
    ({ role, kind, text }) => role === "user" && kind === "text" && text.startsWith("task-"),
  )?.text;
  return scripts.get(name)?.shift() ?? "Done.";
}
const model = await scriptedModel([], { otherwise: step, forgetful: true });

for (const index of range(4)) put(`w${index}/README.md`, text(1000));
put(".snaffle/agents/clerk/AGENT.md", '---\nschedule:\n  - { cron: "* * * * *", message: Tick. }\n---\n\nKeep time.\n');
const options = { cwd: join(root, "work"), env: { ...env, SNAFFLE_BASE_URL: model.url } };
const daemon = spawn(process.execPath, [BIN, "daemon", "run", "--port", "0", "--idle", "2s"], {
  ...options,
  stdio: ["ignore", "pipe", "inherit"],
});
await once(daemon.stdout, "data");
const snaffle = (...args) => execFileSync(process.execPath, [BIN, ...args], { ...options, encoding: "utf8" }).trim();
const [{ url }, token] = [JSON.parse(snaffle("daemon", "status", "--json")), snaffle("token")];

/** In turn: over the socket or WebSocket, run to its end or interrupted, closed or left to go idle. */
async function round(index) {
  const name = `task-${index}`;
  scripts.set(name, work(name));
  const connection = await connect(index % 2 ? { url, token } : { home: join(root, ".snaffle") });
  const session = await openSession(connection, { workspace: join(root, `w${index % 4}`), attended: true });
  await session.watch(0, ({ event }) => {
    if (event?.type !== "question.asked") return;
    const stop = index % 3 === 0;
    void session.call(stop ? "session.interrupt" : "session.answer", {
      ...(!stop && { questionId: event.id, answer: { choice: "deny" } }),
    });
  });
  const { outcome, reason } = await session.run(name);
  if (outcome === "error") throw new Error(reason);
  if (index % 5 === 0) await session.call("session.close", {});
  else await session.call("session.command", { name: "stop", argument: "all" });
  connection.close();
  scripts.delete(name);
  const reply = await fetch(`${url}/message`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify({ text: "Hello.", chat_id: String(index % 20) }),
  });
  if (!(await reply.json()).reply) throw new Error(`POST /message gave ${reply.status}.`);
}

const childrenOf = (pid) =>
  readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
  );

console.log("minute\tsessions\tMB\tfiles\tthreads\tchildren");
const startedAt = Date.now();
let rounds = 0;
for (const sample of range(SAMPLES)) {
  while (Date.now() - startedAt < ((sample + 1) * minutes * 60_000) / SAMPLES)
    await Promise.all([round(rounds++), sleep(PAUSE_MS)]);
  // At rest means clear of the agent's wake, at the top of each minute, too.
  do await sleep(REST_MS);
  while (Date.now() % 60_000 < REST_MS);
  const proc = `/proc/${daemon.pid}`;
  const megabytes = /^VmRSS:\s+(\d+)/m.exec(readFileSync(`${proc}/status`, "utf8"))[1] >> 10;
  const counts = [readdirSync(`${proc}/fd`), readdirSync(`${proc}/task`), childrenOf(daemon.pid)].map(
    (list) => list.length,
  );
  console.log([Math.round((Date.now() - startedAt) / 60_000), rounds, megabytes, ...counts].join("\t"));
}
daemon.kill();
await once(daemon, "close");
model.close();
