// Jobs that run unattended: agents' schedules, reminders and webhooks.
import * as T from "../../base/json-schema.ts";
import { Choice, Nullable } from "../../base/schema.ts";
import { method, Nothing } from "../method.ts";

const id = T.String({ description: "A job's id: AGENT/NAME, reminder:ID or hook:NAME" });

export const JobRun = T.Object({
  id: T.String(),
  job: T.String(),
  due: T.Integer(),
  trigger: Choice(["clock", "user", "webhook"]),
  state: Choice(["waiting", "running", "done", "blocked", "failed", "interrupted", "undelivered", "missed"], {
    description:
      "`blocked`: it reported, but a call was refused. `undelivered`: it went well, and its report did not reach the chat",
  }),
  times: T.Optional(T.Integer({ description: "How many due times a miss stands for, from `due` on" })),
  reason: T.Optional(T.String({ description: "Why it is not done" })),
  startedAt: T.Optional(T.Integer()),
  endedAt: T.Optional(T.Integer()),
  session: T.Optional(T.String()),
  result: T.Optional(T.String({ description: "The start of the model's last words" })),
  cost: T.Optional(Nullable(T.Number())),
  delivery: T.Optional(Choice(["pending", "sent", "failed"], { description: "Left out where nothing is to be sent" })),
});
export type JobRun = T.Static<typeof JobRun>;

export const JobStatus = T.Object({
  id,
  kind: Choice(["schedule", "reminder", "webhook"]),
  agent: Nullable(T.String()),
  name: T.String(),
  when: T.String({ description: "For people, such as `0 9 * * 1-5 Europe/Vienna` or `every 30m`" }),
  message: T.String(),
  deliver: Nullable(T.String({ description: "The chat address that gets its reports" })),
  next: Nullable(T.Integer({ description: "Null if it is paused, or no time is due" })),
  paused: Nullable(T.String({ description: "Why" })),
  running: T.Boolean(),
  last: Nullable(JobRun),
});
export type JobStatus = T.Static<typeof JobStatus>;

export const SCHEDULE_METHODS = {
  "schedules.list": method(
    "Lists schedules, reminders and webhooks, the next due first. The news topic is `schedules`",
    { agent: T.Optional(T.String()) },
    T.Array(JobStatus),
  ),
  "schedules.log": method(
    "Lists runs and misses, the latest first",
    { id: T.Optional(id), agent: T.Optional(T.String()), limit: T.Optional(T.Integer({ minimum: 1 })) },
    T.Array(JobRun),
  ),
  "schedules.run": method(
    "Runs a job now, even a paused one. With `wait`, it answers once the run has ended",
    { id, wait: T.Optional(T.Boolean()) },
    JobRun,
  ),
  "schedules.pause": method("Keeps a job from running. A run that has begun goes on", { id }, JobStatus),
  "schedules.resume": method("Lets a job run again, from its next due time", { id }, JobStatus),
  "schedules.remove": method("Removes a reminder, or takes a schedule out of its AGENT.md", { id }, Nothing),
  "schedules.preview": method(
    "Checks a cron expression, and gives its next five times",
    { cron: T.String(), timezone: T.Optional(T.String()) },
    T.Array(T.Integer()),
  ),
};
