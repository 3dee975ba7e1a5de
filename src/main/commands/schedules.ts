import { formatCost, formatTime } from "../../base/format.ts";
import { inert, oneLine } from "../../base/text.ts";
import type { JobRun, JobStatus } from "../../protocol/groups/schedules.ts";
import { COUNT_FLAG, defineSubcommand, JSON_FLAG } from "../cli.ts";
import { connectToDaemon } from "../daemon-control.ts";
import { printJson, printLine, printTable, printText, say } from "../output.ts";

const stateOf = ({ state, times = 1, delivery }: JobRun) =>
  `${state}${times > 1 ? ` ${times} times` : ""}${delivery === "pending" ? ", not sent yet" : ""}`;
const nextOf = ({ paused, next }: JobStatus) => (paused ? "paused" : next === null ? "" : formatTime(next));

const printJobs = (json: boolean | undefined, jobs: JobStatus[]) =>
  printTable(
    json,
    jobs,
    ["Job", "When", "Next", "Last", "Reports to", "Message"],
    (job) => [
      job.id,
      job.when,
      nextOf(job),
      job.running ? "running" : job.last ? stateOf(job.last) : "",
      job.deliver ?? "",
      oneLine(job.message, 50),
    ],
    "There are no schedules or reminders. An agent's schedules go under `schedule` in its AGENT.md.",
  );

const printRuns = (json: boolean | undefined, runs: JobRun[]) =>
  printTable(
    json,
    runs,
    ["Due", "Job", "State", "Cost", "Session", "Words"],
    (run) => [
      formatTime(run.due),
      run.job,
      stateOf(run),
      run.cost === undefined ? "" : formatCost(run.cost),
      run.session ?? "",
      oneLine(run.reason ?? run.result ?? ""),
    ],
    "Nothing has run yet.",
  );

export default defineSubcommand({
  usage: {
    "schedules [list]": "List schedules, reminders and webhooks",
    "schedules log [JOB]": "List runs and misses, the latest first",
    "schedules run JOB": "Run it now, and wait. The exit code is 1 unless it is done",
    "schedules pause JOB": "Keep it from running",
    "schedules resume JOB": "Let it run again",
    "schedules remove JOB": "Remove a reminder, or take a schedule out of its AGENT.md",
  },
  flags: { limit: { ...COUNT_FLAG, help: "The most runs that `log` lists (50)" }, json: JSON_FLAG },
  examples: ["snaffle schedules run scribe/morning", "snaffle schedules log --json"],
  async run([action = "list", id = ""], { limit, json }) {
    const { call } = await connectToDaemon();
    if (action === "list") return printJobs(json, await call("schedules.list", {}));
    if (action === "log")
      return printRuns(json, await call("schedules.log", { id: id || undefined, limit: Number(limit) || undefined }));
    if (action === "remove") return call("schedules.remove", { id }).then(() => printLine(inert(`Removed ${id}.`)));
    if (action === "run") {
      const run = await call("schedules.run", { id, wait: true });
      printText(json, run, [run.result, run.reason].filter(Boolean).join("\n\n"));
      if (run.delivery === "pending" && !json)
        say("The report is on its way. `snaffle schedules log` shows whether it has arrived.");
      return run.state === "done" ? 0 : 1;
    }
    const job = await call(action === "pause" ? "schedules.pause" : "schedules.resume", { id });
    return json ? printJson(job) : printJobs(false, [job]);
  },
});
