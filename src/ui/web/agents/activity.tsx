// What an agent has been doing: its threads, and each change that can be taken back.
import { useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import { formatCost, formatTime } from "../../../base/format.ts";
import { count } from "../../../base/text.ts";
import type { AgentDetail } from "../../../protocol/groups/agents.ts";
import { call } from "../connection.ts";
import { AskButton } from "../forms/form.tsx";
import { useCall, useLoad } from "../hooks.ts";
import { Await, Button, Dialog } from "../kit/controls.tsx";
import { ago } from "../kit/format.ts";
import { toast } from "../kit/toasts.tsx";
import { go, href } from "../router.ts";
import { Diff } from "../views/diff.tsx";

export const talkTo = (agent: string, thread?: string) =>
  call("agents.session", { agent, thread }).then(({ session }) => go("s", session));

export function Threads({ agent: { id } }: { agent: AgentDetail }) {
  const threads = useCall("agents.threads", { agent: id }, ["agents"]);
  return (
    <>
      <p class="muted">A thread is a conversation of its own, with the same role and memory.</p>
      <Await loaded={threads}>
        {(list) => (
          <ul class="list rows">
            {list.map(({ name, running, at }) => (
              <li key={name} class="row">
                <span class="grow">{name}</span>
                {running ? <span class="badge accent">working</span> : <span class="muted small">{ago(at)}</span>}
                <Button kind="quiet" label={`Open ${name}`} onClick={() => talkTo(id, name)}>
                  Open
                </Button>
              </li>
            ))}
          </ul>
        )}
      </Await>
      <div>
        <AskButton
          button={{ icon: "plus", children: "New thread" }}
          title="New thread"
          verb="Start"
          schema={{ properties: { name: { type: "string" } }, required: ["name"] }}
          onSubmit={({ name }) => talkTo(id, name as string)}
        />
      </div>
    </>
  );
}

function Change({ agent, change, title, onClose }: { agent: string; change: string; title: string; onClose(): void }) {
  const diff = useCall("agents.diff", { agent, change });
  const [clash, setClash] = useState<string>();
  async function revert(force: boolean): Promise<void> {
    // A run's clash comes as an answer, and a file's as a refusal that names the command's flag.
    const { text, done } = await call("agents.revert", { agent, change, force }).catch((error: unknown) => {
      if (!messageOf(error).includes("--force")) throw error;
      return { text: messageOf(error).replace(/ --force.*/, ""), done: "not" };
    });
    if (done !== "wholly" && !text.includes("already")) return setClash(text);
    toast(text);
    onClose();
  }
  return (
    <Dialog title="What it changed" onClose={onClose}>
      {/* It takes the focus, so that a second Enter reverts nothing. */}
      <p class="muted" tabIndex={-1} autofocus>
        {title}
      </p>
      <Await loaded={diff}>{(files) => <Diff files={files} />}</Await>
      {clash && (
        <p class="notice warning" role="alert">
          {clash}
        </p>
      )}
      <div class="row wrap">
        <Button icon="undo" onClick={() => revert(false)}>
          Revert
        </Button>
        {clash && (
          <Button kind="danger" onClick={() => revert(true)}>
            Revert, and lose the later edits
          </Button>
        )}
      </div>
    </Dialog>
  );
}

const AUTHORS = { user: " by you", agent: " by the agent", unknown: "" };

async function historyOf(agent: string) {
  const [versions, runs] = await Promise.all([
    call("agents.history", { agent }),
    call("agents.log", { agent, limit: 100 }),
  ]);
  return [
    ...versions.map(({ id, at, by, file }) => ({
      id,
      at,
      title: `${file} changed${AUTHORS[by]}`,
      facts: [],
      session: "",
      changes: true,
    })),
    ...runs.map(({ id, at, message, thread, outcome, reason, cost, session, filesChanged: { length } }) => ({
      id,
      at,
      title: message,
      facts: [thread, reason ?? outcome, length && count(length, "file"), cost && formatCost(cost)],
      session,
      changes: length > 0,
    })),
  ].sort((a, b) => b.at - a.at);
}

export function History({ agent: { id: agent } }: { agent: AgentDetail }) {
  const history = useLoad(() => historyOf(agent), [agent], ["agents"]);
  const [open, setOpen] = useState<{ change: string; title: string }>();
  return (
    <Await loaded={history}>
      {(entries) => (
        <>
          <p class="muted">Its runs, and the changes to its own files. A revert keeps what was done later.</p>
          <ul class="list rows">
            {entries.map(({ id, at, title, facts, session, changes }) => (
              <li key={id} class="row">
                <div class="grow">
                  <p class="clip">{session ? <a href={href("s", session)}>{title}</a> : title}</p>
                  <p class="muted small">{[formatTime(at), ...facts].filter(Boolean).join(" · ")}</p>
                </div>
                {changes && (
                  <Button kind="quiet" label={`Review: ${title}`} onClick={() => setOpen({ change: id, title })}>
                    Review
                  </Button>
                )}
              </li>
            ))}
          </ul>
          {open && <Change agent={agent} {...open} onClose={() => setOpen(undefined)} />}
        </>
      )}
    </Await>
  );
}
