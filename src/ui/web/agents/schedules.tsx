// An agent's schedules, each with its latest runs. They are kept in its AGENT.md.
import { formatCost, formatTime } from "../../../base/format.ts";
import type { AgentDetail } from "../../../protocol/groups/agents.ts";
import type { JobRun, JobStatus } from "../../../protocol/groups/schedules.ts";
import { call } from "../connection.ts";
import type { Schema, Values } from "../forms/controls.tsx";
import { AskButton } from "../forms/form.tsx";
import { useCall } from "../hooks.ts";
import { Await, Button } from "../kit/controls.tsx";
import { href } from "../router.ts";

const ENTRY: Schema = {
  required: ["name", "cron", "message"],
  properties: {
    name: { type: "string" },
    message: { type: "string", contentMediaType: "text/markdown", description: "What it is told each time" },
    cron: {
      type: "string",
      title: "When",
      description: "As cron has it. `0 9 * * 1-5` is nine on weekdays",
      examples: ["0 9 * * *", "0 9 * * 1-5", "0 9 * * 1", "0 * * * *"],
    },
    timezone: { type: "string", title: "Time zone", examples: Intl.supportedValuesOf("timeZone") },
    deliver: { type: "string", title: "Report to", description: "A chat address, or `none`. Without one, the owner" },
    catch_up: { type: "boolean", default: true, description: "After a missed time, it runs once, late" },
  },
};

function Times({ cron, timezone }: { cron: string; timezone?: string }) {
  const { value, error } = useCall("schedules.preview", { cron, timezone });
  return (
    <p class="muted small" role="status">
      {error ?? (value ? `Next, in your time: ${value.slice(0, 3).map(formatTime).join(", ")}` : "…")}
    </p>
  );
}
const preview = (values: Values) => typeof values.cron === "string" && <Times {...(values as { cron: string })} />;

const TONES: Partial<Record<JobRun["state"], string>> = {
  done: "success",
  running: "accent",
  waiting: "muted",
  missed: "warning",
  undelivered: "warning",
};

function Runs({ id }: { id: string }) {
  const runs = useCall("schedules.log", { id, limit: 5 }, ["schedules"]).value ?? [];
  return (
    <ul class="list runs small">
      {runs.map(({ due, state, reason, result, session, cost }) => (
        <li class="row">
          <span class={TONES[state] ?? "error"}>{state}</span>
          {session ? <a href={href("s", session)}>{formatTime(due)}</a> : <span>{formatTime(due)}</span>}
          <span class="grow clip muted" title={reason ?? result}>
            {reason ?? result}
          </span>
          {cost ? <span class="muted">{formatCost(cost)}</span> : null}
        </li>
      ))}
    </ul>
  );
}

export function Schedules({ agent: { id: agent, keys, revision } }: { agent: AgentDetail }) {
  const jobs = useCall("schedules.list", { agent }, ["schedules", "agents"]);
  const entries = [keys.schedule ?? []].flat() as Values[];
  const save = (schedule: Values[]) => call("agents.save", { agent, revision, keys: { schedule } });

  function card({ id, kind, name, when, message, next, paused, running }: JobStatus) {
    const at = kind === "schedule" ? entries.findIndex((entry) => (entry.name ?? entry.cron) === name) : -1;
    return (
      <section key={id} class="card stack" aria-label={name}>
        <div class="row wrap">
          <h2>{name}</h2>
          <code class="grow muted">{when}</code>
          <div class="row">
            <Button icon="play" disabled={running} onClick={() => call("schedules.run", { id })}>
              Run now
            </Button>
            <Button onClick={() => call(paused ? "schedules.resume" : "schedules.pause", { id })}>
              {paused ? "Resume" : "Pause"}
            </Button>
            {at >= 0 && (
              <AskButton
                button={{ icon: "edit", label: `Edit ${name}` }}
                title={`Edit ${name}`}
                {...{ schema: ENTRY, values: { name, ...entries[at] }, preview }}
                onSubmit={(entry) => save(entries.with(at, entry))}
              />
            )}
            {kind !== "webhook" && (
              <AskButton
                button={{ icon: "trash", label: `Remove ${name}` }}
                title={`Remove ${name}?`}
                verb="Remove"
                onSubmit={() => call("schedules.remove", { id })}
              />
            )}
          </div>
        </div>
        <div>
          <p>{message}</p>
          <p class={`small ${paused ? "warning" : "muted"}`}>{paused ?? (next && `Next: ${formatTime(next)}`)}</p>
        </div>
        <Runs id={id} />
      </section>
    );
  }

  return (
    <>
      <p class="muted">At these times it is given a message, and works on it unattended.</p>
      <Await loaded={jobs}>{(list) => list.map(card)}</Await>
      <div>
        <AskButton
          button={{ icon: "plus", children: "Add a schedule" }}
          title="Add a schedule"
          verb="Add"
          schema={ENTRY}
          values={{ timezone: Intl.DateTimeFormat().resolvedOptions().timeZone }}
          preview={preview}
          onSubmit={(entry) => save([...entries, { name: entry.name, cron: entry.cron, ...entry }])}
        />
      </div>
    </>
  );
}
