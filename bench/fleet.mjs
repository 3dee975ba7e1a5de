// Workers on a real PostgreSQL. Linux only. Name the parts to run, or none for all:
//   chaos    workers are killed and paused and the database crashes: each task must still give one right result
//   scaling  throughput by the number of workers, while the model is the bottleneck
//   load     what one step costs the database
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startPostgres } from "../test/fleet/postgres.mjs";
import { BIN, median, range } from "./scratch.mjs";
import { taskBench } from "./tasks.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { tasks: { type: "string", default: "1000" }, workers: { type: "string", default: "4" } },
});
const [TASKS, WORKERS] = [Number(values.tasks), Number(values.workers)];
/** Longer than a takeover may last, so that none is spared by its worker coming back. */
const PAUSE_MS = 35_000;
const [SLOWEST_TAKEOVER_S, LEAST_OF_LINEAR] = [30, 0.9];
const postgres = await startPostgres(["shared_preload_libraries=pg_stat_statements"]);
const children = new Set();
process.on("exit", () => children.forEach((child) => child.kill("SIGKILL")));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => postgres.close().then(() => process.exit(1)));
const round = (number, digits = 1) => Number(number.toFixed(digits));

/** An aim that was missed fails the run, and lets the other parts go on. */
function miss(text) {
  console.error(text);
  process.exitCode = 1;
}

async function until(condition) {
  while (!(await condition())) await sleep(50);
}

async function openFleet(script) {
  const bench = await taskBench({ files: 100, ...script });
  const database = await postgres.createDatabase();
  let homes = 0;

  function start(args, env) {
    const child = spawn(process.execPath, [BIN, ...args], {
      cwd: bench.workspace,
      env: { ...env, SNAFFLE_DATABASE_URL: database.url },
    });
    const run = { child, stdout: "", stderr: "", ended: once(child, "close").finally(() => children.delete(child)) };
    for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (run[name] += text));
    children.add(child);
    return run;
  }

  /** Each has a home of its own, and a key by which the model knows it. */
  async function worker(jobs) {
    const key = `key-of-worker-${++homes}`;
    const run = start(["worker", "--jobs", String(jobs)], {
      ...bench.env,
      SNAFFLE_API_KEY: key,
      SNAFFLE_BASE_URL: bench.model.url,
      SNAFFLE_HOME: join(bench.root, `home${homes}`),
    });
    await until(() => run.stderr.includes("is ready") || run.child.exitCode !== null);
    if (run.child.exitCode !== null) throw new Error(run.stderr);
    return Object.assign(run, { key });
  }

  function batch(tasks) {
    const run = start(["batch", bench.writeTasks("tasks", tasks)], { PATH: bench.env.PATH, HOME: bench.root });
    return Object.assign(run, { records: () => run.stdout.split("\n").slice(0, -1) });
  }

  async function close() {
    await Promise.all([...children].map((child) => child.kill("SIGTERM") && once(child, "close")));
    bench.model.close();
  }
  return {
    ...bench,
    database,
    worker,
    batch,
    close,
    workers: (count, jobs) => Promise.all(range(count).map(() => worker(jobs))),
  };
}

async function chaos() {
  /** A takeover lasts from a worker's death or pause until another asks the model about a task that it had. */
  const [orphans, takeovers] = [new Map(), []];
  function onRequest(id, { headers, at }) {
    const orphan = orphans.get(id);
    if (!orphan || orphan.key === headers["x-api-key"]) return;
    takeovers.push((at - orphan.at) / 1000);
    orphans.delete(id);
  }
  const fleet = await openFleet({ commands: 3, delayMs: 200, onRequest });
  const workers = await fleet.workers(WORKERS, 4);
  const startedAt = performance.now();
  const run = fleet.batch(TASKS);
  const [pauses, struck] = [[], new Set()];

  async function strike(signal) {
    await until(() => workers.length > 1);
    const [victim, at] = [workers.shift(), performance.now()];
    victim.child.kill(signal);
    const held = await fleet.database.query(
      "select spec ->> 'id' as id from snaffle.runs where state = 'running' and worker like $1",
      `%:${victim.child.pid}`,
    );
    for (const { id } of held) struck.add(id);
    for (const { id } of held) if (!orphans.has(id)) orphans.set(id, { key: victim.key, at });
    return victim;
  }
  const kill = () => strike("SIGKILL").then(async () => workers.push(await fleet.worker(4)));
  async function pause() {
    const victim = await strike("SIGSTOP");
    pauses.push(sleep(PAUSE_MS).then(() => (victim.child.kill("SIGCONT"), workers.push(victim))));
  }
  const crash = () =>
    postgres
      .crash()
      .then(() => sleep(3000))
      .then(postgres.start);
  const blows = [kill, pause, crash, kill, pause, kill, crash];
  for (const [index, blow] of blows.entries()) {
    await until(
      () => run.records().length >= (TASKS * (index + 1)) / (blows.length + 2) || run.child.exitCode !== null,
    );
    if (run.child.exitCode !== null)
      throw new Error(`The batch ended before blow ${index + 1}.\n${run.stderr.slice(-2000)}`);
    await blow();
  }
  const [code] = await run.ended;
  const seconds = round((performance.now() - startedAt) / 1000);
  await Promise.all(pauses);

  const records = run.records().map((line) => JSON.parse(line));
  const logs = await fleet.database.query(
    "select string_agg(log, e'\\n' order by number) as log from snaffle.steps group by run",
  );
  const eventsOf = ({ log }) =>
    log
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const { branches, right } = fleet.rightBranches("snaffle");
  // A command that was running when its worker died is reported to the model, and this script does not try it again.
  const lostItsWrite = (events) =>
    /interrupted/i.test(events.filter(({ type }) => type === "tool.finished")[1].parts[0].text);
  const unwritten = records.filter(
    ({ branch, session_path }) => !branch && lostItsWrite(eventsOf({ log: readFileSync(session_path, "utf8") })),
  ).length;
  const checks = {
    results: records.length,
    "different ids": new Set(records.map(({ id }) => id)).size,
    done: records.filter(({ outcome }) => outcome === "done").length,
    "logs with no gap or repeat": logs
      .map(eventsOf)
      .filter((events) => events.at(-1)?.type === "turn.ended" && events.every(({ seq }, index) => seq === index + 1))
      .length,
    "right branches, or told of the lost command": right + unwritten,
  };
  console.table({
    ...checks,
    branches,
    "told of a lost command": unwritten,
    "tasks struck": struck.size,
    seconds,
    takeovers: takeovers.length,
    "ended with no further request": orphans.size,
    "median takeover, s": round(median(takeovers) ?? NaN),
    "slowest takeover, s": round(Math.max(...takeovers)),
  });
  await fleet.close();
  if (code !== 0 || branches !== right || Object.values(checks).some((each) => each !== TASKS))
    throw new Error(`Not one right result each.\n${run.stderr.slice(-2000)}`);
  if (takeovers.length === 0) throw new Error("No task was taken over, so this shows nothing.");
  if (Math.max(...takeovers) >= SLOWEST_TAKEOVER_S) miss(`A takeover took ${SLOWEST_TAKEOVER_S} s or more.`);
}

async function scaling() {
  const [JOBS, ROUNDS] = [2, Math.max(1, Math.round(TASKS / 200))];
  const rows = {};
  for (let count = 1; count <= WORKERS; count *= 2) {
    const asked = [];
    const fleet = await openFleet({ commands: 3, delayMs: 2000, onRequest: (_, { at }) => asked.push(at) });
    await fleet.workers(count, JOBS);
    const [tasks, startedAt] = [count * JOBS * ROUNDS, performance.now()];
    await fleet.batch(tasks).ended;
    const ms = performance.now() - startedAt;
    const rate = tasks / (ms / 60_000);
    if (fleet.rightBranches("snaffle").right !== tasks) throw new Error("Some tasks went wrong.");
    rows[count] = {
      tasks,
      "tasks a minute": round(rate, 2),
      "of linear": round(rate / count / (rows[1]?.["tasks a minute"] ?? rate), 3),
      "to the first request, s": round((asked[0] - startedAt) / 1000),
      "share spent in the model": round((asked.length * 2000) / (ms * count * JOBS), 2),
    };
    await fleet.close();
  }
  console.log(`By workers, each with ${JOBS} tasks at once. A task has 4 replies of 2 s.`);
  console.table(rows);
  if (Object.values(rows).some((row) => row["of linear"] < LEAST_OF_LINEAR))
    miss(`Under ${LEAST_OF_LINEAR} of linear.`);
}

/** The processor time of the server and of all its processes, living or ended, in milliseconds. */
function serverMs(pid = postgres.pid()) {
  const own = readFileSync(`/proc/${pid}/stat`, "utf8")
    .split(") ")[1]
    .split(" ")
    .slice(11, 15)
    .reduce((sum, ticks) => sum + ticks * 10, 0);
  return readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8")
    .split(" ")
    .filter(Boolean)
    .reduce((sum, child) => sum + serverMs(child), own);
}

async function load() {
  const [COMMANDS, tasks] = [19, Math.ceil(TASKS / 10)];
  const fleet = await openFleet({ commands: COMMANDS, delayMs: 50 });
  await fleet.database.query("create extension pg_stat_statements");
  await fleet.workers(WORKERS, 4);
  async function counters() {
    const [row] = await fleet.database.query(`
      select (select sum(calls) from pg_stat_statements)::float8 as statements, (pg_current_wal_lsn() - '0/0')::float8 / 1024 as "WAL, KB",
        pg_total_relation_size('snaffle.steps')::float8 / 1024 as "stored, KB"`);
    return { ...row, "processor, ms": serverMs() };
  }
  async function per(amount, work) {
    const before = await counters();
    await work();
    return Object.fromEntries(
      Object.entries(await counters()).map(([name, value]) => [name, round((value - before[name]) / amount, 2)]),
    );
  }
  const step = await per(tasks * (COMMANDS + 1), () => fleet.batch(tasks).ended);
  if (fleet.rightBranches("snaffle").right !== tasks) throw new Error("Some tasks went wrong.");
  const idle = await per(10 * WORKERS, () => sleep(10_000));
  console.log(
    `${tasks} tasks of ${COMMANDS + 1} steps, each step with 2 KB of output. The queue's and the collector's work is included.`,
  );
  console.table({ "a step": step, "an idle worker of 4 slots, a second": idle });
  await fleet.close();
}

const PARTS = { chaos, scaling, load };
console.log(`Node ${process.version}, ${WORKERS} workers`);
try {
  for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) await PARTS[name]();
} finally {
  await postgres.close();
}
