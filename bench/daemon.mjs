// The daemon under load: many sessions at once, then killed again and again.
//   node bench/daemon.mjs [--sessions 200] [--kills 200] [--reads]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { connect, openSession } from "../dist/client.js";
import { bash, read, scriptedModel } from "../dist/testing.js";
import { BIN, median, range, scratch, text } from "./scratch.mjs";

const { values } = parseArgs({
  options: {
    sessions: { type: "string", default: "200" },
    kills: { type: "string", default: "200" },
    reads: { type: "boolean" },
  },
});
const STEPS = 30;
/** Sessions join over 20 seconds, so all are at work together for the ten after that. */
const JOIN_MS = 100;
const percentile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length * share)];
const megabytesOf = (pid) => Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
const ticksOf = (pid) =>
  readFileSync(`/proc/${pid}/stat`, "utf8")
    .split(" ")
    .slice(13, 15)
    .reduce((sum, each) => sum + Number(each), 0);

async function startDaemon({ root, env }, model) {
  const child = spawn(process.execPath, [BIN, "daemon", "run", "--port", "0"], {
    cwd: root,
    env: { ...env, SNAFFLE_BASE_URL: model.url },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(child, "close");
  await once(child.stdout, "data");
  const stop = (signal) => (child.kill(signal), ended);
  return { pid: child.pid, stop, connection: await connect({ home: join(root, ".snaffle") }) };
}

async function pings(connection, count) {
  const times = [];
  for (const _ of range(count)) {
    const startedAt = performance.now();
    await connection.call("ping", {});
    times.push(performance.now() - startedAt);
    await sleep(5);
  }
  return times;
}

/** Each session has a workspace of its own, and the model takes a second over each step. One step in five is a command, or with --reads none. */
async function load() {
  const place = scratch();
  const [last, added] = [new Map(), []];
  function step(request) {
    const name = request.blocks.find(({ role }) => role === "user").text;
    if (last.has(name)) added.push(request.at - last.get(name).answeredAt);
    last.set(name, request);
    const done = request.blocks.filter(({ kind }) => kind === "result").length;
    return done === STEPS
      ? "Done."
      : { delayMs: 1000, calls: [done % 5 === 4 && !values.reads ? bash(`echo ${done} > out`) : read(`${done}.txt`)] };
  }
  const model = await scriptedModel([], { otherwise: step, forgetful: true });
  await (await startDaemon(place, model)).stop();
  const { pid, connection, stop } = await startDaemon(place, model);
  const idlePing = median(await pings(connection, 100));
  const [idleMegabytes, ticks] = [megabytesOf(pid), ticksOf(pid)];
  await sleep(3000);
  const idleTicks = ticksOf(pid) - ticks;

  for (const index of range(values.sessions))
    for (const file of range(STEPS)) place.put(`w${index}/${file}.txt`, text(4000));
  let most = 0;
  const weighing = setInterval(() => (most = Math.max(most, megabytesOf(pid))), 100);
  const runs = range(values.sessions).map(async (index) => {
    await sleep(index * JOIN_MS);
    const session = await openSession(connection, { workspace: join(place.root, `w${index}`) });
    await session.watch(0, () => {});
    const { outcome, reason } = await session.run(`Task ${index}.`);
    if (outcome !== "done") throw new Error(`A run ended ${outcome}: ${reason}`);
  });
  const busyPing = sleep(values.sessions * JOIN_MS).then(() => pings(connection, 200));
  await Promise.all(runs);
  clearInterval(weighing);
  const figures = {
    "idle memory, MB": idleMegabytes,
    "idle CPU over 3 s, ms": idleTicks * 10,
    "idle ping, median ms": idlePing,
    "ping under load, median ms": median(await busyPing),
    "added to a step, median ms": median(added),
    "added to a step, 90th percentile ms": percentile(added, 0.9),
    "added to a step, 99th percentile ms": percentile(added, 0.99),
    "daemon memory a session, MB": (most - idleMegabytes) / values.sessions,
  };
  await stop();
  model.close();
  return figures;
}

/** Eight sessions get input all the time. Each call appends its own number to a file, so one that ran twice would show. */
async function kills() {
  const place = scratch();
  let calls = 0;
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const step = ({ blocks }) =>
    blocks.at(-1).kind === "result" && random() < 0.5 ? "Done." : bash(`echo ${++calls} >> tally`);
  const model = await scriptedModel([], { otherwise: step, forgetful: true });
  const ids = [];
  const acknowledged = [];
  let sent = 0;

  async function talk(connection, index) {
    place.put(`w${index}/tally-goes-here`, "");
    ids[index] ??= (await connection.call("session.open", { workspace: join(place.root, `w${index}`) })).id;
    while (true) {
      const inputId = `input-${++sent}`;
      await connection.call("session.send", { session: ids[index], inputId, text: inputId });
      acknowledged.push(inputId);
      await sleep(random() * 200);
    }
  }
  for (const _ of range(values.kills)) {
    const { connection, stop } = await startDaemon(place, model);
    const talking = Promise.allSettled(range(8).map((index) => talk(connection, index)));
    await sleep(random() * 600);
    await stop("SIGKILL");
    const odd = (await talking).find(({ reason }) => reason.code !== -32011);
    if (odd) throw odd.reason;
  }
  const { connection, stop } = await startDaemon(place, model);
  for (const session of ids.filter(Boolean))
    while ((await connection.call("session.status", { session })).running) await sleep(50);
  await stop();
  model.close();

  const folder = join(place.root, ".snaffle/sessions");
  const lines = readdirSync(folder)
    .filter((name) => name.endsWith(".jsonl"))
    .flatMap((name) => readFileSync(join(folder, name), "utf8").trimEnd().split("\n"));
  const events = lines.map((line) => JSON.parse(line));
  const given = new Set(events.map(({ type, inputId }) => type === "message.added" && inputId));
  const ran = range(8)
    .map((index) => join(place.root, `w${index}/tally`))
    .filter(existsSync)
    .flatMap((path) => readFileSync(path, "utf8").trimEnd().split("\n"));
  return {
    kills: Number(values.kills),
    "inputs acknowledged": acknowledged.length,
    "of those, never given to the model": acknowledged.filter((id) => !given.has(id)).length,
    "calls run": ran.length,
    "of those, run twice": ran.length - new Set(ran).size,
    "requests refused": events.filter(({ fault }) => fault === "invalid").length,
  };
}

const figures = { ...(values.sessions > 0 && (await load())), ...(values.kills > 0 && (await kills())) };
console.table(
  Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Math.round(value * 100) / 100])),
);
