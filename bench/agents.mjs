// A daemon with many agent folders: how soon it is ready, and what it costs while nothing happens. Linux only.
//   node bench/agents.mjs [--agents 1000] [--starts 5] [--idle 10]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { connect } from "../dist/client.js";
import { BIN, median, range, scratch, text } from "./scratch.mjs";

const option = (value) => ({ type: "string", default: value });
const { values } = parseArgs({ options: { agents: option("1000"), starts: option("5"), idle: option("10") } });
const { root, env, put } = scratch();

for (const index of range(values.agents)) {
  const schedule = `schedule:\n  - cron: "${index % 60} 9 29 2 *"\n    timezone: Europe/Vienna\n    message: Report.`;
  const header = `name: Agent ${index}\nworkspace: ~/work\ntools: [read, grep, bash]\n${schedule}`;
  put(`.snaffle/agents/agent-${index}/AGENT.md`, `---\n${header}\n---\n\n${text(1000)}\n`);
  put(`.snaffle/agents/agent-${index}/memory.md`, text(2000));
}

/** `listed` is when a client has had every definition read. */
async function start() {
  const startedAt = performance.now();
  const child = spawn(process.execPath, [BIN, "daemon", "run", "--port", "0"], {
    cwd: root,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(child.stdout, "data");
  const ready = performance.now() - startedAt;
  const connection = await connect({ home: join(root, ".snaffle") });
  let slowestPing = 0;
  let pinging = true;
  const pings = (async () => {
    while (pinging) {
      const sentAt = performance.now();
      await connection.call("ping", {});
      slowestPing = Math.max(slowestPing, performance.now() - sentAt);
      await sleep(10);
    }
  })();
  const usable = (await connection.call("agents.list", {})).filter(({ state }) => state === "idle");
  if (usable.length < values.agents) throw new Error(`Only ${usable.length} agents are usable.`);
  const listed = performance.now() - startedAt;
  pinging = false;
  await pings;
  connection.close();
  return { slowestPing, ready, listed, pid: child.pid, stop: () => (child.kill(), once(child, "close")) };
}

const starts = [];
for (const _ of range(values.starts)) {
  await starts.at(-1)?.stop();
  starts.push(await start());
}
const [first, ...later] = starts;
const { pid, stop } = starts.at(-1);
const cpuMs = () => readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0] / 1e6;
// V8 gives memory back in the first seconds of rest.
await sleep(30_000);
const before = cpuMs();
await sleep(values.idle * 1000);
console.table({
  "ready, first start (ms)": Math.round(first.ready),
  "all listed, first start (ms)": Math.round(first.listed),
  "ready, later starts (ms)": Math.round(median(later.map(({ ready }) => ready))),
  "all listed, later starts (ms)": Math.round(median(later.map(({ listed }) => listed))),
  "slowest ping meanwhile (ms)": Math.round(Math.max(...starts.map(({ slowestPing }) => slowestPing))),
  [`main thread's CPU in ${values.idle} idle seconds (ms)`]: Math.round(cpuMs() - before),
  "memory (MB)": Math.round(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024),
});
await stop();
