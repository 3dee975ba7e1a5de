// A month of scheduled agents in the real daemon, whose clock is moved on by half hours, and which is killed at random.
//   node bench/month.mjs [--agents 100] [--days 30] [--from 2027-10-15] [--kills 100] [--seed 1]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { connect } from "../dist/client.js";
import { read, scriptedModel } from "../dist/testing.js";
import { BIN, range, scratch, text } from "./scratch.mjs";

const defaults = { agents: "100", days: "30", from: "2027-10-15", kills: "100", seed: "1" };
const { values } = parseArgs({
  options: Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]),
  ),
});
const TICK_MS = 1_800_000;
const MOST_TOKENS = 20_000;
const ZONES = ["Europe/Vienna", "America/New_York", "UTC"];

let seed = Number(values.seed);
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
const start = Date.parse(values.from);
const ticks = range(values.days * 48).map((index) => start + (index + 1) * TICK_MS);

// When each job should run is worked out here from the wall clock, with no cron library.
const wallClocks = new Map(
  ZONES.map((timeZone) => [timeZone, [start, ...ticks].map((at) => new Date(at).toLocaleString("sv", { timeZone }))]),
);

function daily(timezone, hour) {
  const walls = wallClocks.get(timezone);
  const firstOfDay = (wall) => walls.findIndex((each) => each >= `${wall.slice(0, 11)}0${hour}:30:00`);
  const due = ticks.filter((_, index) => firstOfDay(walls[index + 1]) === index + 1);
  return { name: "daily", cron: `30 ${hour} * * *`, timezone, due };
}

function sixHourly(timezone) {
  const due = ticks.filter((_, index) => / (05|11|17|23):00/.test(wallClocks.get(timezone)[index + 1]));
  return { name: "rounds", cron: "0 5,11,17,23 * * *", timezone, due };
}

const { root, env, put } = scratch();
const home = join(root, ".snaffle");
const expected = new Map();
put("work/notes.txt", text(2000));
for (const index of range(values.agents)) {
  const timezone = ZONES[index % ZONES.length];
  const jobs = [
    daily(timezone, [2, 1, 8, 2][index % 4]),
    ...(index % 10 === 1 ? [sixHourly(timezone)] : []),
    ...(index % 100 === 0 ? [{ name: "watch", cron: "*/30 * * * *", timezone, due: ticks }] : []),
  ];
  const schedule = jobs.map(({ due, ...job }) => {
    expected.set(`a${index}/${job.name}`, new Set(due));
    return { ...job, message: `Do the job a${index}/${job.name}.` };
  });
  put(
    `.snaffle/agents/a${index}/AGENT.md`,
    `---\nworkspace: ${root}/work\nschedule: ${JSON.stringify(schedule)}\n---\nKeep watch.\n`,
  );
}

let replies = 0;
const model = await scriptedModel([], {
  forgetful: true,
  otherwise({ blocks }) {
    if (blocks.at(-1).kind !== "result" && blocks.length % 3 === 0) return read("notes.txt");
    replies++;
    return { text: text(1500), delayMs: 5 };
  },
});

function setClock(at) {
  put("clock.new", String(at - Date.now()));
  renameSync(join(root, "clock.new"), join(root, "clock"));
}

async function startDaemon() {
  const clock = join(import.meta.dirname, "../test/schedules/clock.cjs");
  const child = spawn(process.execPath, ["--require", clock, BIN, "daemon", "run", "--port", "0", "--idle", "2s"], {
    cwd: root,
    env: { ...env, SNAFFLE_BASE_URL: model.url, CLOCK_FILE: join(root, "clock") },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(child, "close");
  await once(child.stdout, "data");
  const { call } = await connect({ home });
  return { list: () => call("schedules.list", {}), kill: () => (child.kill("SIGKILL"), ended) };
}

const isOpen = ({ last }) => last?.state === "waiting" || last?.state === "running";
const allDue = [...expected.values()].flatMap((due) => [...due]);
// Ticks with more runs are hit more often.
const killsAt = range(values.kills).map(() => allDue[Math.floor(random() * allDue.length)]);
const figures = { kills: 0, killsDuringRuns: 0, expected: 0, lost: 0, doubled: 0, notDone: 0, mostTokens: 0 };
const startedAt = performance.now();

setClock(start);
let daemon = await startDaemon();
process.on("exit", () => void daemon.kill());
await daemon.list();
for (const tick of ticks) {
  if (tick % (48 * TICK_MS) === 0) console.error(new Date(tick).toISOString().slice(0, 10));
  setClock(tick);
  const wanted = replies + allDue.filter((at) => at === tick).length;
  let jobs = await daemon.list();
  for (const _ of killsAt.filter((at) => at === tick)) {
    await sleep(random() ** 2 * 150);
    figures.kills++;
    if ((await daemon.list()).some(isOpen)) figures.killsDuringRuns++;
    await daemon.kill();
    daemon = await startDaemon();
    jobs = await daemon.list();
  }
  for (; jobs.some(isOpen); jobs = await daemon.list()) {
    // Asking costs the daemon more than a run does, so first wait for the replies.
    for (let waits = 0; wanted - replies > 0 && waits < 200; waits++) await sleep(5);
    await sleep(15);
  }
  for (const { id, last } of jobs)
    if (expected.get(id).has(tick) && (last?.due !== tick || last.state !== "done")) {
      figures.notDone++;
      console.error(id, new Date(tick), last);
    }
}
await daemon.kill();
model.close();

// The sessions' own logs say what really ran.
const ran = new Map();
const logs = readdirSync(join(home, "sessions")).filter((name) => name.endsWith(".jsonl"));
for (const name of logs) {
  let run;
  for (const line of readFileSync(join(home, "sessions", name), "utf8")
    .split("\n")
    .slice(0, -1)) {
    const { type, source, parts, at, usage, outcome } = JSON.parse(line);
    if (type === "message.added" && source === "schedule") {
      const key = `${/Do the job (\S+)\.$/.exec(parts.at(-1).text)[1]} ${at - (at % TICK_MS)}`;
      if (ran.has(key)) figures.doubled++;
      ran.set(key, (run = { done: 0 }));
    }
    if (type === "turn.ended" && outcome === "done" && ++run.done > 1) figures.doubled++;
    if (type === "model.responded")
      figures.mostTokens = Math.max(figures.mostTokens, usage.input + usage.cacheRead + usage.cacheWrite);
  }
}
for (const [id, due] of expected)
  for (const tick of due) {
    figures.expected++;
    if (!ran.get(`${id} ${tick}`)?.done) figures.lost++;
    ran.delete(`${id} ${tick}`);
  }

const report = {
  ...figures,
  unasked: ran.size,
  sessions: logs.length,
  ledgerKilobytes: Math.round(statSync(join(home, "schedules.jsonl")).size / 1024),
  seconds: Math.round((performance.now() - startedAt) / 1000),
};
console.log(JSON.stringify(report, null, 2));
process.exitCode =
  report.lost + report.doubled + report.notDone + report.unasked > 0 || report.mostTokens > MOST_TOKENS ? 1 : 0;
