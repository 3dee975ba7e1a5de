// One agent: what waits for the user, and a tab for each side of it.
import type { AgentDetail } from "../../../protocol/groups/agents.ts";
import { THINKING_LEVELS } from "../../../protocol/names.ts";
import { exact } from "../../shared/exact.ts";
import { call } from "../connection.ts";
import type { Schema, Values } from "../forms/controls.tsx";
import { AskButton, Form } from "../forms/form.tsx";
import { useCall } from "../hooks.ts";
import { Await, Button, Problem, tabFor, Tabs } from "../kit/controls.tsx";
import { toast } from "../kit/toasts.tsx";
import { go } from "../router.ts";
import { History, talkTo, Threads } from "./activity.tsx";
import { AvatarPicker } from "./avatar.tsx";
import { State } from "./cards.tsx";
import { Schedules } from "./schedules.tsx";

type TabProps = { agent: AgentDetail };

const text = (description: string): Schema => ({ type: "string", description });
const prose = (description: string): Schema => ({ ...text(description), contentMediaType: "text/markdown" });
const saved = () => toast("Saved.");

function Definition({ agent: { id, keys, role, revision, model, workspace, plugins } }: TabProps) {
  const shelf = useCall("settings.panel", { panel: "plugins" }, ["settings"]).value?.items ?? [];
  const properties: Record<string, Schema> = {
    role: prose("Its instructions, for every conversation and every run"),
    name: text("What you and other agents call it"),
    title: text("A few words under its name"),
    model: text("PROVIDER/ID. Without one, it follows the settings"),
    thinking: { enum: THINKING_LEVELS, description: "How hard the model thinks" },
    workspace: { ...text("Where it works"), title: "Folder" },
    plugins: {
      items: { enum: shelf.map(({ name }) => name) },
      description: shelf[0] ? "Their skills and servers become its own" : "You have none yet. Add them in the settings",
    },
  };
  function save({ role: next = "", ...given }: Values, seen: string) {
    // Only what differs is written, so that the rest of the file stays as its author had it.
    const changed = Object.keys(properties).filter((key) => JSON.stringify(given[key]) !== JSON.stringify(keys[key]));
    const patch = Object.fromEntries(changed.map((key) => [key, given[key] ?? null]));
    return call("agents.save", { agent: id, revision: seen, keys: patch, role: next as string }).then(saved);
  }
  const given = () =>
    plugins.map(({ name, skills, servers }) => (
      <p class="muted small">
        {name} gives {[...skills, ...servers].join(", ") || "nothing"}.
      </p>
    ));
  return (
    <Form
      name={`definition ${id}`}
      schema={{ properties, required: ["role"] }}
      values={{ ...keys, role }}
      fallbacks={{ model, workspace }}
      version={revision}
      onSubmit={save}
      preview={given}
    />
  );
}

const Memory = ({ agent: { id, memory, memoryRevision } }: TabProps) => (
  <Form
    name={`memory ${id}`}
    schema={{
      properties: { memory: prose("What it has learnt. It writes here too, and reads it in every conversation") },
    }}
    values={{ memory }}
    version={memoryRevision}
    onSubmit={({ memory: next = "" }, revision) =>
      call("agents.saveMemory", { agent: id, revision, text: `${next}` }).then(saved)
    }
  />
);

const File = ({ agent: { id, name, folder, source, revision } }: TabProps) => (
  <>
    <div class="source">
      <Form
        name={`file ${id}`}
        schema={{ properties: { source: { ...prose(`Every key, as it is in ${folder}`), title: "AGENT.md" } } }}
        values={{ source }}
        version={revision}
        onSubmit={({ source: next = "" }, seen) =>
          call("agents.save", { agent: id, revision: seen, source: `${next}` }).then(saved)
        }
      />
    </div>
    <div>
      <AskButton
        button={{ kind: "danger", icon: "trash", children: "Remove this agent" }}
        title={`Remove ${name}?`}
        question="It stops, and its folder moves to agents-removed in the snaffle home."
        verb="Remove"
        onSubmit={() => call("agents.remove", { agent: id }).then(() => go("agents"))}
      />
    </div>
  </>
);

function Pending({ agent: { id, pending, revision } }: TabProps) {
  const review = (approve: boolean) => () => call("agents.review", { agent: id, revision, approve });
  return (
    <section class="card stack pending" aria-label="A change that waits for you">
      <h2>This change waits for your approval</h2>
      {pending.map(({ key, from, to }) => (
        <div>
          <strong>{key}</strong>
          <pre class="was">− {exact(from)}</pre>
          <pre class="asked">+ {exact(to)}</pre>
        </div>
      ))}
      <div class="row">
        <Button kind="primary" onClick={review(true)}>
          Approve
        </Button>
        <Button onClick={review(false)}>Reject</Button>
      </div>
    </section>
  );
}

const TABS = { Definition, Memory, Schedules, Threads, History, File };

export function Inspector({ id, tab }: { id: string; tab?: string }) {
  const loaded = useCall("agents.get", { agent: id }, ["agents"]);
  const [current, Tab] = tabFor(TABS, tab ?? (loaded.value?.faults[0] && "file"));
  return (
    <div class="page stack inspector">
      <Await loaded={loaded}>
        {(agent) => (
          <>
            <header class="row">
              <AvatarPicker agent={agent} />
              <div class="grow">
                <div class="row wrap">
                  <h1>{agent.name}</h1>
                  <State agent={agent} />
                </div>
                <p class="muted clip">{agent.title ?? agent.description ?? agent.workspace}</p>
              </div>
              <Button icon="comment" onClick={() => talkTo(id)}>
                Talk
              </Button>
            </header>
            {agent.faults.map(({ file, line, message }) => (
              <Problem>{`${file}:${line}: ${message}`}</Problem>
            ))}
            {agent.notes.map((note) => (
              <p class="notice warning">{note}</p>
            ))}
            {agent.pending.length > 0 && <Pending agent={agent} />}
            <Tabs label="Inspector" place={["agents", id]} tabs={TABS} current={current} />
            <Tab agent={agent} />
          </>
        )}
      </Await>
    </div>
  );
}
