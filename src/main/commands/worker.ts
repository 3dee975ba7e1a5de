import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { toMs } from "../../base/duration.ts";
import { messageOf, UsageError } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { placesFor } from "../../config/places.ts";
import { defineSubcommand, DURATION_FLAG } from "../cli.ts";
import { lacksSandbox, onStopSignals, TASK_FLAGS, taskHost, wholeNumber } from "../fleet.ts";
import { withSession } from "../local.ts";
import { say } from "../output.ts";
import { openParams } from "./run.ts";

const QUIET_MS = 10_000;
/** With the database down, a handover would wait for ever. Tasks then go on from the step before. */
const LAST_SAVE_MS = 20_000;
const log = (text: string) => say(`${new Date().toISOString()} ${text}`);

/** While the database is down, every slot meets the same error each second. */
function logSeldom(): (error: Error) => void {
  let saidAt = 0;
  return (error) => {
    if (Date.now() - saidAt < QUIET_MS) return;
    saidAt = Date.now();
    log(`warning: the database: ${error.message || messageOf(error)}`);
  };
}

export default defineSubcommand({
  usage: { worker: "Run the tasks that `snaffle batch` queues in SNAFFLE_DATABASE_URL" },
  flags: {
    jobs: { type: "string", short: "j", value: "N", help: "Tasks at once (4)" },
    grace: {
      ...DURATION_FLAG,
      form: [new RegExp(`^0s?$|${DURATION_FLAG.form[0].source}`), DURATION_FLAG.form[1]],
      help: "How long tasks get to finish after SIGTERM, before they are handed over (10m)",
    },
    ...TASK_FLAGS,
  },
  examples: ["SNAFFLE_DATABASE_URL=postgres://snaffle@db/snaffle snaffle worker --jobs 8"],
  async run(_args, flags) {
    const url = process.env.SNAFFLE_DATABASE_URL;
    if (!url)
      throw new UsageError(
        "Set SNAFFLE_DATABASE_URL to a PostgreSQL database. On one machine, `snaffle batch` needs no worker.",
      );
    const slots = wholeNumber("jobs", flags.jobs ?? "4", 256);
    const { grace = "10m" } = flags;
    const { settings = {} } = await openParams(flags);
    const host = taskHost(flags.trust);
    const empty = join(placesFor("/", host.env).home, "batches");
    mkdirSync(empty, { recursive: true, mode: 0o700 });

    // A worker that cannot work would fail every task in the queue, and faster than the others finish any.
    await withSession({ workspace: empty, settings }, async (_, api) => {
      await api.model();
      if (await lacksSandbox(api))
        throw new UsageError(
          "There is no sandbox here, so tasks could run no commands. `snaffle doctor` says why. If this machine is boundary enough, pass --yolo.",
        );
    });

    const database = await (await import("../../fleet/postgres/database.ts")).openDatabase(url, logSeldom());
    const { startWorker } = await import("../../fleet/postgres/worker.ts");
    const worker = await startWorker(database, { places: placesFor(empty, host.env), host, settings, slots, say: log });
    function handOver(): void {
      worker.handOver();
      setTimeout(process.exit, LAST_SAVE_MS, 1);
    }
    const stopped = new Promise((stop) => onStopSignals(stop, handOver));
    log(`Worker ${worker.name} is ready for ${count(slots, "task")} at once.`);
    await stopped;
    log(`Draining: tasks have ${grace} to finish. Another signal hands them over now.`);
    setTimeout(handOver, toMs(grace));
    await worker.drain();
    await database.close();
  },
});
