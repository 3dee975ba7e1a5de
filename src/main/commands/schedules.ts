import { UsageError } from "../../base/errors.ts";
import { formatCost, formatTime } from "../../base/format.ts";
import { inert, oneLine } from "../../base/text.ts";
import { connect } from "../../client/connect.ts";
import type { JobRun, JobStatus } from "../../protocol/groups/schedules.ts";
import type { View } from "../../protocol/views.ts";
import { defineSubcommand, JSON_FLAG, oneOf } from "../cli.ts";
import { ownHome } from "../daemon-control.ts";
import { printLine, printListing } from "../output.ts";

const table = (columns: string[], rows: string[][], none: string): View =>
  rows.length > 0 ? { type: "table", columns, rows } : { type: "text", text: none };

const stateOf = ({ state, times = 1, delivery }: JobRun) =>
  `${state}${times > 1 ? ` ${times} times` : ""}${delivery === "pending" ? ", not sent yet" : ""}`;
const nextOf = ({ paused, next }: JobStatus) => (paused ? "paused" : next === null ? "" : formatTime(next));

const jobsView = (jobs: JobStatus[]) =>
  table(
    ["Job", "When", "Next", "Last", "Reports to", "Message"],
    jobs.map((job) => [
      job.id,
      job.when,
      nextOf(job),
      job.running ? "running" : job.last ? stateOf(job.last) : "",
      job.deliver ?? "",
      oneLine(job.message, 50),
    ]),
    "There are no schedules or reminders. An agent's schedules go under `schedule` in its AGENT.md.",
  );

const runsView = (runs: JobRun[]) =>
  table(
    ["Due", "Job", "State", "Cost", "Session", "Words"],
    runs.map((run) => [
      formatTime(run.due),
      run.job,
      stateOf(run),
      run.cost === undefined ? "" : formatCost(run.cost),
      run.session ?? "",
      oneLine(run.reason ?? run.result ?? ""),
    ]),
    "Nothing has run yet.",
  );

export default defineSubcommand({
  usage: {
    "schedules list": "List schedules, reminders and webhooks",
    "schedules log [JOB]": "List runs and misses, the latest first",
    "schedules run JOB": "Run it now, and wait. The exit code is 1 unless it is done",
    "schedules pause JOB": "Keep it from running",
    "schedules resume JOB": "Let it run again",
    "schedules remove JOB": "Remove a reminder, or take a schedule out of its AGENT.md",
  },
  flags: { limit: { type: "string", value: "N", help: "The most runs that `log` lists (50)" }, json: JSON_FLAG },
  examples: ["snaffle schedules run scribe/morning", "snaffle schedules log --json"],
  async run([given = "list", id, ...more], { limit, json }) {
    const action = await oneOf(given, ["list", "log", "run", "pause", "resume", "remove"], "snaffle schedules");
    if (more.length > 0) throw new UsageError("Give one job. Put an id that holds spaces in quotes.");
    if (limit !== undefined && !/^[1-9]\d*$/.test(limit))
      throw new UsageError(`--limit takes a count, not "${limit}".`);
    const { call } = await connect({ home: ownHome() });
    if (action === "list") {
      const jobs = await call("schedules.list", {});
      return printListing(json, jobs, () => jobsView(jobs));
    }
    if (action === "log") {
      const runs = await call("schedules.log", { id, limit: limit === undefined ? undefined : Number(limit) });
      return printListing(json, runs, () => runsView(runs));
    }
    if (!id)
      throw new UsageError(`Name a job: snaffle schedules ${action} JOB. \`snaffle schedules list\` shows them.`);
    if (action === "remove") return call("schedules.remove", { id }).then(() => printLine(inert(`Removed ${id}.`)));
    if (action === "run") {
      const run = await call("schedules.run", { id, wait: true });
      printListing(json, run, () => ({ type: "text", text: [run.result, run.reason].filter(Boolean).join("\n\n") }));
      if (run.delivery === "pending" && !json)
        process.stderr.write("The report is on its way. `snaffle schedules log` shows whether it has arrived.\n");
      return run.state === "done" ? 0 : 1;
    }
    const job = await call(`schedules.${action}`, { id });
    printListing(json, job, () => jobsView([job]));
  },
});
