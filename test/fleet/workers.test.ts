import { afterAll, beforeAll, expect, test } from "vitest";
import { openDatabase } from "../../src/fleet/postgres/database.ts";
import { bash, KEY, until, write } from "../support/project.ts";
import { startPostgres } from "./postgres.mjs";
import { byId, createBatch, gate, recordsOf, resultsIn } from "./support.ts";

let postgres;
beforeAll(async () => void (postgres = await startPostgres(["fsync=off"])), 120_000);
afterAll(() => postgres?.close(), 120_000);

/** The command that queues has no key and no endpoint. Each worker has a home of its own. */
async function createFleet(scripts, tasks?) {
  const project = await createBatch(scripts, tasks);
  const database = await postgres.createDatabase();
  const env = { SNAFFLE_DATABASE_URL: database.url };
  let workers = 0;
  const everything = async () =>
    JSON.stringify(
      await database.query(
        "select spec, ended, log, encode(patch, 'escape') from snaffle.runs join snaffle.steps on run = id order by run, number",
      ),
    );
  return {
    ...project,
    database,
    everything,
    begin: (args?) => project.begin(args, env),
    batch: (args?) => project.batch(args, env),
    cancel: (...ids) => project.snaffle(["batch", "cancel", project.file, ...ids], { env }),
    states: async () => JSON.parse((await project.batch(["status", "--json"], env)).stdout).map(({ state }) => state),
    worker: (...args) =>
      project.start(["worker", ...args], {
        env: { ...env, ...project.model.env, SNAFFLE_HOME: `${project.root}/worker${++workers}` },
      }),
    /** Spares the test the ten seconds after which the queue takes a silent worker for dead. */
    ageHeartbeats: () =>
      database.query("update snaffle_queue.job set heartbeat_on = now() - interval '1 hour' where state = 'active'"),
  };
}

test("workers run a batch, its branches and logs come back, and keys stay with them", async () => {
  const fleet = await createFleet(
    {
      a: [
        bash("printf '\\0\\377' > a.bin; printf 'caf\\351\\r\\n' > $'\\xe9'; chmod +x notes.txt"),
        bash("rm notes.txt; mkdir notes.txt; git log --oneline | wc -l > notes.txt/n; env"),
      ],
      red: [write("r.txt", "r")],
      lost: [{ status: 401 }],
    },
    [{ id: "a", verify: "test -f a.bin" }, { id: "red", verify: "false" }, { id: "lost" }],
  );
  expect((await fleet.batch(["--yolo"])).stderr).toContain("--yolo is each worker's choice");
  expect(await fleet.batch(["--detach"])).toMatchObject({ code: 0, stdout: "" });
  await fleet.database.query(
    `update snaffle.runs set spec = jsonb_set(spec::jsonb, '{settings,api_key}', '"from-the-task"')`,
  );
  fleet.worker();
  fleet.worker();
  const { a, red, lost } = byId(await fleet.batch());
  expect([a.outcome, red.outcome, lost.reason]).toEqual(["done", "check_failed", expect.stringContaining("401")]);
  expect(fleet.git("show", `${a.branch}:notes.txt/n`)).toBe("2\n");
  expect(fleet.git("ls-tree", "-rl", a.branch)).toMatch(/ 2\ta.bin\n.* 6\t"\\351"\n$/s);
  expect(fleet.events(a.session_path).at(-1)).toMatchObject({ type: "turn.ended", outcome: "done" });
  expect(new Set(fleet.model.requests.map(({ headers }) => headers["x-api-key"]))).toEqual(new Set([KEY]));
  expect(await fleet.everything()).not.toMatch(new RegExp(`${KEY}|SNAFFLE_DATABASE_URL`));
  expect(recordsOf(await fleet.batch()).map(({ id }) => id)).toEqual(["lost"]);
  expect(byId(await fleet.batch(["--retry"])).red.session_id).not.toBe(red.session_id);

  await fleet.batch(["remove"]);
  expect(await fleet.everything()).toBe("[]");
  await fleet.database.query("insert into snaffle.versions values (99)");
  expect((await fleet.batch()).stderr).toContain("a newer snaffle has set it up");
});

test("a paused worker's task is taken over at its last step, and it cannot write when it comes back", async () => {
  const [stale, fresh] = [gate(bash("echo stale > who.txt")), gate(bash("echo fresh > who.txt"))];
  const fleet = await createFleet({
    a: [bash("echo once >> count.txt"), (request) => (request.text.includes("cut off") ? fresh() : stale())],
  });
  const first = fleet.worker();
  const run = fleet.begin();
  await until(() => stale.reached);
  first.child.kill("SIGSTOP");
  fleet.worker();
  await until(() =>
    fleet
      .ageHeartbeats()
      .then(() => fleet.database.query("select from snaffle_queue.job where retry_count = 0 and state = 'active'"))
      .then((rows) => rows.length === 0),
  );
  await until(() => fresh.reached);

  const stored = await fleet.everything();
  stale.open();
  first.child.kill("SIGCONT");
  await until(() => first.stderr.includes("another worker has it now"));
  expect(await fleet.everything()).toBe(stored);
  fresh.open();
  expect(recordsOf(await run.ended)).toMatchObject([{ outcome: "done", num_turns: 3 }]);
  expect(fleet.git("show", "snaffle/tasks/a:count.txt", "snaffle/tasks/a:who.txt")).toBe("once\nfresh\n");
});

test("a call that a killed worker had started is not made again, and the one before it is kept", async () => {
  const fleet = await createFleet({ a: [[write("before.txt", "kept"), bash("sleep 600")]] });
  const first = fleet.worker();
  const run = fleet.begin();
  await until(() =>
    fleet.everything().then(
      (all) => /tool.started[^}]*sleep 600/.test(all),
      () => false,
    ),
  );
  first.child.kill("SIGKILL");
  await first.ended;
  await fleet.ageHeartbeats();
  fleet.worker();
  expect(recordsOf(await run.ended)).toMatchObject([{ outcome: "done", files_changed: ["before.txt"] }]);
  expect(resultsIn(fleet.asked("a").at(-1))[1]).toMatch(/interrupted/i);
});

test("SIGTERM lets a task finish and takes no more, and a second one hands the rest over", async () => {
  const [quick, slow] = [gate("Done."), gate("Done.")];
  const fleet = await createFleet({ quick: [quick], slow: [write("s.txt", "s"), slow], last: [] });
  await fleet.batch(["--detach"]);
  const [first, run] = [fleet.worker("--jobs", "2"), fleet.begin()];
  await until(() => quick.reached && slow.reached);
  first.child.kill("SIGTERM");
  await until(() => first.stderr.includes("Draining"));
  quick.open();
  await until(() => run.stdout);
  expect(await fleet.states()).toEqual(["done", "running", "waiting"]);
  first.child.kill("SIGTERM");
  expect([(await first.ended).code, fleet.asked("last")]).toEqual([0, []]);
  slow.open();
  fleet.worker();
  expect(byId(await run.ended).slow).toMatchObject({ outcome: "done", files_changed: ["s.txt"], num_turns: 2 });
});

test("cancel stops running and waiting tasks, a spent budget stops the rest, and running again resumes them", async () => {
  const held = gate("Done.");
  const fleet = await createFleet({ a: [write("a.txt", "A"), held], b: [], c: [] });
  const [worker, run] = [fleet.worker("--jobs", "1"), fleet.begin()];
  await until(() => held.reached);
  expect((await fleet.cancel("c")).stderr).toContain("Cancelled 1 task.");
  expect(await fleet.states()).toEqual(["running", "waiting", "cancelled"]);
  await fleet.cancel();
  expect(await run.ended).toMatchObject({ code: 130, stdout: "" });
  await until(() => worker.stderr.includes("cancelled"));
  held.open();

  expect((await fleet.batch(["--max-budget-usd", "0.001"])).code).toBe(4);
  expect([await fleet.states(), fleet.model.requests.length]).toEqual([["unfunded", "unfunded", "unfunded"], 2]);
  const last = await fleet.batch(["--max-budget-usd", "5"]);
  expect([last.code, byId(last).a.files_changed, byId(last).a.num_turns]).toEqual([0, ["a.txt"], 2]);
  const [{ spent }] = await fleet.database.query("select spent from snaffle.batches");
  expect(spent).toBeCloseTo(
    recordsOf(last).reduce((sum, record) => sum + record.total_cost_usd, 0),
    9,
  );
});

test("a rate limit that one worker meets holds back the others", async () => {
  const [held, refusal] = [gate(write("b.txt", "B")), gate({ status: 429, headers: { "retry-after": "3" } })];
  const fleet = await createFleet({ a: [() => (refusal.reached ? "Done." : refusal())], b: [held] });
  const [run] = [fleet.begin(), fleet.worker("--jobs", "1"), fleet.worker("--jobs", "1")];
  await until(() => held.reached && refusal.reached);
  const refusedAt = performance.now();
  refusal.open();
  await until(async () => (await fleet.database.query("select from snaffle.pauses")).length);
  held.open();
  expect((await run.ended).code).toBe(0);
  expect(fleet.asked("b")[1].at - refusedAt).toBeGreaterThanOrEqual(2990);
});

test("a task sits out a crash of the database", async () => {
  const held = gate(bash("echo once >> count.txt"));
  const fleet = await createFleet({ a: [held] });
  const [worker, run] = [fleet.worker(), fleet.begin()];
  await until(() => held.reached);
  await postgres.crash();
  held.open();
  await until(() => worker.stderr.includes("warning: the database") && fleet.asked("a")[0].answeredAt).finally(
    postgres.start,
  );
  expect(recordsOf(await run.ended)).toMatchObject([{ outcome: "done" }]);
  expect(fleet.git("show", "snaffle/tasks/a:count.txt")).toBe("once\n");
});

test("a commit that origin lacks is refused, and a task that no worker can fetch ends as an error", async () => {
  const fleet = await createFleet({ a: [] });
  fleet.git("remote", "add", "origin", fleet.path("~/gone.git"));
  expect(await fleet.batch()).toMatchObject({ code: 2, stderr: expect.stringContaining("Push it") });
  fleet.git("update-ref", "refs/remotes/origin/main", "HEAD");
  fleet.worker("--jobs", "9");
  expect(recordsOf(await fleet.batch())).toMatchObject([
    { outcome: "error", reason: expect.stringContaining("Cannot fetch") },
  ]);
});

test("a worker whose tasks all fail leaves the rest of the queue to others", async () => {
  const fleet = await createFleet(
    { a: [{ status: 401 }] },
    [1, 2, 3, 4].map((id) => ({ id, play: "a" })),
  );
  await fleet.batch(["--detach"]);
  const worker = fleet.worker("--jobs", "1");
  await until(() => worker.stderr.includes("rests"));
  expect(await fleet.states()).toEqual(["failed", "failed", "failed", "waiting"]);
  worker.child.kill("SIGTERM");
  expect([(await worker.ended).code, fleet.model.requests.length]).toEqual([0, 3]);
});

test("a row cannot open a folder beyond the checkout to a task", async () => {
  const fleet = await createFleet({ a: [] });
  await fleet.batch(["--detach"]);
  await fleet.database.query(`update snaffle.runs set spec = jsonb_set(spec::jsonb, '{prefix}', '"../../../../"')`);
  const worker = fleet.worker();
  await until(() => worker.stderr.includes("has no folder") || fleet.model.requests.length);
  expect(fleet.model.requests).toEqual([]);
});

test("workers that set up a new database at once all get it", async () => {
  for (let round = 0; round < 5; round++) {
    const { url } = await postgres.createDatabase();
    const opened = await Promise.all(Array.from({ length: 4 }, () => openDatabase(url)));
    expect(await opened[0].query("select version from snaffle.versions")).toEqual([{ version: 1 }]);
    await Promise.all(opened.map(({ close }) => close()));
  }
});
