import { rmSync } from "node:fs";
import { UsageError, UserError } from "../../base/errors.ts";
import { count, oneLine } from "../../base/text.ts";
import { EXIT_CODES } from "../../client/record.ts";
import { placesFor } from "../../config/places.ts";
import { checkPriced } from "../../features/budget/keeper.ts";
import {
  type Batch,
  isEdited,
  type Job,
  MOST_ATTEMPTS,
  openBatch,
  type Order,
  planJobs,
  runBatch,
} from "../../fleet/batch.ts";
import { localCrew } from "../../fleet/local.ts";
import type { Database } from "../../fleet/postgres/database.ts";
import { showProgress, summaryTable, taskTable } from "../../fleet/progress.ts";
import { OUT_OF_MONEY } from "../../fleet/shares.ts";
import { standingsOf } from "../../fleet/status.ts";
import type { SettingsLayer } from "../../plugin/settings.ts";
import { viewText } from "../../ui/print/view.ts";
import { defineSubcommand, type FlagValues, JSON_FLAG } from "../cli.ts";
import { lacksSandbox, onStopSignals, TASK_FLAGS, taskHost, wholeNumber } from "../fleet.ts";
import { withSession } from "../local.ts";
import { printLine, printListing, say } from "../output.ts";
import { FLAGS as RUN_FLAGS, openParams } from "./run.ts";

const FLAGS = {
  jobs: { type: "string", short: "j", value: "N", help: "Tasks at once, on one machine (4)" },
  attempts: { type: "string", value: "N", help: "Try each task N ways, and keep the smallest green diff" },
  retry: { type: "boolean", help: "Start afresh each task that ended, but not as done, or whose line was edited" },
  detach: { type: "boolean", help: "With workers: queue the tasks, and return" },
  name: { type: "string", value: "NAME", help: "The batch's name, in place of its file's" },
  workspace: { ...RUN_FLAGS.workspace, help: "The repository of tasks that name none" },
  verify: { ...RUN_FLAGS.verify, help: "The check of tasks that name none" },
  "max-budget-usd": { ...RUN_FLAGS["max-budget-usd"], help: "Stop once the whole batch has cost N US dollars" },
  ...TASK_FLAGS,
  agent: RUN_FLAGS.agent,
  bare: RUN_FLAGS.bare,
  "append-system-prompt": RUN_FLAGS["append-system-prompt"],
  json: { ...JSON_FLAG, help: "With status: print JSON" },
} as const;
type Flags = FlagValues<typeof FLAGS>;

const ACTIONS = ["status", "cancel", "remove"] as const;
const OF_THE_WORKER = ["jobs", "yolo", "trust", "allowedTools", "mcp-config"] as const;
const loadQueue = () => import("../../fleet/postgres/queue.ts");

/** Opens each workspace's settings and each model once, so that a missing key or a mistyped model stops the batch before it starts. */
function trial({ folder, dollars }: Batch, trust: boolean | undefined): (job: Job) => Promise<void> {
  const [tried, said] = [new Set<string>(), new Set<string>()];
  const warn = (text: string) => void (said.size < said.add(text).size && say(`warning: ${text}`));
  return async ({ task: { workspace = folder }, settings }) => {
    if (tried.size === tried.add(`${workspace}\0${settings.model}`).size) return;
    await withSession({ workspace, trust, settings }, async (session, api) => {
      const model = await api.model();
      if (dollars !== undefined) checkPriced(model);
      session.opened.warnings.forEach(warn);
      if (tried.size === 1 && (await lacksSandbox(api)))
        warn("There is no sandbox here, so tasks may run only commands that read. `snaffle doctor` says why.");
    });
  };
}

async function run(batch: Batch, settings: SettingsLayer, flags: Flags, database?: Database): Promise<number> {
  const misplaced = database && OF_THE_WORKER.find((flag) => flags[flag]);
  if (misplaced)
    throw new UsageError(
      `With SNAFFLE_DATABASE_URL, --${misplaced} is each worker's choice. Pass it to \`snaffle worker\`.`,
    );
  if (flags.detach && !database)
    throw new UsageError("--detach leaves tasks to workers, so it needs SNAFFLE_DATABASE_URL.");
  const order: Order = {
    settings,
    retry: flags.retry,
    attempts: wholeNumber("attempts", flags.attempts ?? "1", MOST_ATTEMPTS),
  };
  const queue = database && (await loadQueue());
  const crew = queue
    ? queue.remoteCrew(database, batch, { detach: flags.detach, say })
    : localCrew(batch, taskHost(flags.trust), wholeNumber("jobs", flags.jobs ?? "4", 256));
  const jobs = await planJobs(batch, order, queue?.urlOf ?? trial(batch, flags.trust));
  const left = jobs.length / order.attempts;
  const skipped = batch.tasks.length - left;
  say(`${count(left, "task")} to run${skipped > 0 ? `, and ${skipped} finished before` : ""}.`);
  const planned = new Set(jobs.map(({ task }) => task));
  const edited = batch.tasks.filter((task) => !planned.has(task) && isEdited(batch, task)).map(({ id }) => id);
  if (edited.length > 0)
    say(
      `warning: Done before the line was edited, and so skipped: ${oneLine(edited.join(", "), 100)}. --retry runs the new line.`,
    );
  if (jobs.some(({ task }) => task.workspace && !task.commit))
    say("Tasks start from the last commit, without changes that are not committed.");

  const stop = new AbortController();
  onStopSignals((code) => stop.abort(code), process.exit);
  const progress = showProgress(flags.detach ? 0 : left);
  const stoppedBy = await runBatch(batch, jobs, order, crew, {
    signal: stop.signal,
    onProgress: progress.onProgress,
    onRecord(record) {
      progress.onRecord(record);
      printLine(JSON.stringify(record));
    },
  }).finally(progress.end);

  const runs = queue && (await queue.listRuns(database, batch.name).catch(() => []));
  const standings = standingsOf(batch, runs);
  say(viewText(summaryTable(standings)));
  if (database && (flags.detach || stop.signal.aborted))
    say("Workers carry on. Run this again without --detach to collect their results, or see `snaffle batch cancel`.");
  else if (stop.signal.aborted) say("Run this again to go on.");
  else if (stoppedBy) say(OUT_OF_MONEY);
  if (stop.signal.aborted) return stop.signal.reason as number;
  if (flags.detach) return 0;
  if (stoppedBy) return EXIT_CODES.limit;
  // The lowest is the gravest: an error, then a failed check, and so on.
  const codes = standings.map(({ record }) => EXIT_CODES[record?.outcome ?? "interrupted"]).filter(Boolean);
  return codes.sort((a, b) => a - b)[0] ?? 0;
}

async function cancel({ name, tasks, file }: Batch, ids: string[], database?: Database): Promise<void> {
  if (!database)
    throw new UsageError("cancel is for workers, and needs SNAFFLE_DATABASE_URL. Ctrl+C stops a batch on one machine.");
  const unknown = ids.find((id) => !tasks.some((task) => task.id === id));
  if (unknown !== undefined) throw new UsageError(`${file} has no task "${unknown}".`);
  const keys = ids.length > 0 ? tasks.filter(({ id }) => ids.includes(id)).map(({ key }) => key) : undefined;
  const runs = await (await loadQueue()).cancelRuns(database, name, keys);
  say(
    `Cancelled ${count(new Set(runs.map((key) => key.split("-")[0])).size, "task")}. Running the file again resumes what was cancelled.`,
  );
}

export default defineSubcommand({
  usage: {
    "batch FILE": "Run each line's task in a checkout of its own, and leave its changes on a branch",
    "batch status FILE": "Show how each task stands",
    "batch cancel FILE [ID...]": "With workers: stop the batch, or some of its tasks",
    "batch remove FILE": "Forget the batch. Its branches stay",
  },
  flags: FLAGS,
  examples: [
    `echo '{"id": "typos", "prompt": "Fix the typos in docs/"}' > tasks.jsonl`,
    'snaffle batch tasks.jsonl --jobs 8 --verify "npm test" --max-budget-usd 20 > results.jsonl',
  ],
  async run(args, flags) {
    const action = ACTIONS.find((each) => each === args[0]);
    const [file, ...ids] = args.slice(action ? 1 : 0);
    if (!file) throw new UsageError(`Name the task file: snaffle batch ${action} FILE`);
    const { workspace, settings: given } = await openParams(flags);
    const { max_budget_usd: dollars, ...settings } = given as SettingsLayer;
    const batch = await openBatch(file, placesFor(workspace, process.env), process.env, { name: flags.name, dollars });
    const url = process.env.SNAFFLE_DATABASE_URL;
    const database = url ? await (await import("../../fleet/postgres/database.ts")).openDatabase(url) : undefined;
    try {
      if (action === "cancel") return await cancel(batch, ids, database);
      if (action === "status") {
        const standings = standingsOf(batch, database && (await (await loadQueue()).listRuns(database, batch.name)));
        return printListing(flags.json, standings, () => taskTable(standings));
      }
      if (!batch.isOurs)
        throw new UserError(`Another snaffle is running ${file}. See \`snaffle batch status\`, or end that one first.`);
      if (!action) return await run(batch, settings, flags, database);
      if (database) await (await loadQueue()).removeBatch(database, batch.name);
      rmSync(batch.folder, { recursive: true, force: true });
      say(`Removed what was stored of ${file}. Its branches stay.`);
    } finally {
      await database?.close();
    }
  },
});
