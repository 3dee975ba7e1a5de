// The first page: what waits, the projects, the agents and every session.
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import { AgentCards } from "../agents/cards.tsx";
import { startSession } from "../conversation/actions.ts";
import { useCall } from "../hooks.ts";
import { Button, Dialog, Problem } from "../kit/controls.tsx";
import { folderName } from "../kit/format.ts";
import { Icon } from "../kit/icons.tsx";
import { href } from "../router.ts";
import { agents, Inbox } from "./inbox.tsx";
import { SessionState } from "./sidebar.tsx";
import "./home.css";

const PAGE = 30;
const TYPING_MS = 200;

function OtherFolder({ onClose }: { onClose(): void }) {
  const [problem, setProblem] = useState("");
  function open(event: Event): void {
    event.preventDefault();
    const workspace = String(new FormData(event.target as HTMLFormElement).get("folder")).trim();
    startSession({ workspace }).catch((error: unknown) =>
      setProblem(messageOf(error).replace(/ with --workspace/, "")),
    );
  }
  return (
    <Dialog title="Start in another folder" onClose={onClose}>
      <form class="row" onSubmit={open}>
        <input
          class="grow mono"
          name="folder"
          aria-label="Folder"
          placeholder="/path/on/the/daemon's/machine"
          pattern="\s*/.*"
          title="A path that starts with a slash"
          required
        />
        <button class="primary">Start</button>
      </form>
      {problem && <Problem>{problem}</Problem>}
    </Dialog>
  );
}

function Projects({ chosen, choose }: { chosen?: string; choose(folder?: string): void }) {
  const { value: known = [] } = useCall("home.projects", {});
  const [asking, setAsking] = useState(false);
  const folders = new Set([localStorage.getItem("folder") ?? [], known].flat());
  return (
    <section class="stack" aria-label="Projects">
      <div class="row heading">
        <h2 class="grow">Projects</h2>
        <Button kind="quiet" icon="folder" onClick={() => setAsking(true)}>
          Another folder
        </Button>
      </div>
      <div class="tiles">
        {[...folders].map((workspace) => (
          <div key={workspace} class="card row">
            <button
              class="quiet tile"
              title="Show only its sessions"
              aria-pressed={workspace === chosen}
              onClick={() => choose(workspace === chosen ? undefined : workspace)}
            >
              <strong class="clip">{folderName(workspace)}</strong>
              <span class="muted small clip">{workspace}</span>
            </button>
            <Button
              icon="plus"
              label={`New session in ${folderName(workspace)}`}
              onClick={() => startSession({ workspace })}
            />
          </div>
        ))}
      </div>
      {asking && <OtherFolder onClose={() => setAsking(false)} />}
    </section>
  );
}

function Agents({ query }: { query: string }) {
  const found = agents.value.filter(({ name, title, description }) =>
    `${name} ${title ?? ""} ${description ?? ""}`.toLowerCase().includes(query.toLowerCase()),
  );
  if (found.length === 0) return null;
  return (
    <section class="stack" aria-label="Agents">
      <h2 class="row heading">Agents</h2>
      <AgentCards agents={found} />
    </section>
  );
}

function Sessions({ query, workspace }: { query: string; workspace?: string }) {
  const [limit, setLimit] = useState(PAGE);
  // A search reads every log, so it is not run again at each change to one.
  const { value, error } = useCall("home.sessions", { query, workspace, limit }, query ? [] : ["sessions"]);
  const last = useRef(value);
  const sessions = (last.current = value ?? last.current);
  return (
    <section aria-label="Sessions">
      <h2 class="row heading">Sessions {workspace && `in ${folderName(workspace)}`}</h2>
      {error && <Problem>{error}</Problem>}
      {sessions?.length === 0 && (
        <p class="muted">
          {query ? (
            "No session holds that."
          ) : (
            <>
              None yet. <a href={href("settings", "setup")}>Set up a model</a> if you have none, and start one.
            </>
          )}
        </p>
      )}
      <div class="sessions">
        {sessions?.map((each) => (
          <a key={each.id} class="item" href={href("s", each.id)}>
            <span class="tile">
              <span class="clip">{each.title || "Untitled"}</span>
              {each.match && <span class="muted small clip">…{each.match}</span>}
            </span>
            {each.forkOf && <span class="badge muted">fork</span>}
            <span class="muted small clip where">{folderName(each.workspace)}</span>
            <span class="state">
              <SessionState {...each} />
            </span>
          </a>
        ))}
      </div>
      {sessions?.length === limit && (
        <Button kind="quiet" onClick={() => setLimit(limit * 3)}>
          Show more
        </Button>
      )}
    </section>
  );
}

export function Home() {
  const [typed, setTyped] = useState("");
  const [query, setQuery] = useState("");
  const [workspace, setWorkspace] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(setQuery, TYPING_MS, typed.trim());
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <div class="page stack home">
      <h1 class="unseen">Home</h1>
      <label class="search">
        <Icon name="search" />
        <input
          id="search"
          type="search"
          aria-label="Search"
          placeholder="Search sessions and agents"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
      {!query && <Inbox />}
      {!query && <Projects chosen={workspace} choose={setWorkspace} />}
      <Agents query={query} />
      <Sessions query={query} workspace={workspace} />
    </div>
  );
}
