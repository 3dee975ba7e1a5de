// What the agent has running: its processes and its sub-agents.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { inert } from "../../../base/text.ts";
import type { Result } from "../../../protocol/methods.ts";
import type { ViewOf } from "../../../protocol/views.ts";
import { call } from "../connection.ts";
import type { LiveSession, PaneProps } from "../conversation/live.ts";
import { useCall, useLoad } from "../hooks.ts";
import { Await, Button } from "../kit/controls.tsx";
import { href } from "../router.ts";
import { Markdown } from "../views/markdown.tsx";
import { roving, useFresh, useTicking } from "./hooks.ts";
import { Timeline } from "./timeline.tsx";
import { Back } from "./viewer.tsx";

const DOTS = { active: "busy", done: "success", failed: "error" };
/** A process listens on the daemon's own machine, so a link to it works only there. */
const IS_LOCAL = /^(localhost|127\.0\.0\.1|\[::1])$/.test(location.hostname);

interface Item {
  id: string;
  about: string;
  status: string;
  state: keyof typeof DOTS;
}

interface RosterProps<Each> extends PaneProps {
  part: string;
  items: Each[];
  stop(id: string): unknown;
  children(item: Each): ComponentChildren;
}

/** A list, beside the one that is picked or else the latest. */
function Roster<Each extends Item>({ session, path: [picked], part, items, stop, children }: RosterProps<Each>) {
  const shown = items.find(({ id }) => id === picked) ?? items.at(-1);
  if (!shown) return <p class="empty">The agent has no {part}.</p>;
  return (
    <div class={`split ${picked ? "chosen" : ""}`}>
      <nav class="roster scroll" aria-label={part} onKeyDown={roving(".item")}>
        {items.map(({ id, about, status, state }) => (
          <a
            key={id}
            class="item"
            href={href("s", session.id, "workspace", part, id)}
            aria-current={id === shown.id || undefined}
          >
            <span class={`dot ${DOTS[state]}`} />
            <span class="grow">
              <div class="clip">{about}</div>
              <div class="clip muted small">{`${id} · ${status}`}</div>
            </span>
          </a>
        ))}
      </nav>
      <section class="detail" key={shown.id} aria-label={shown.id}>
        <div class="pane-bar row">
          <Back to={href("s", session.id, "workspace", part)} />
          <h2 class="grow clip">{shown.about}</h2>
          {shown.state === "active" && (
            <Button icon="stop" onClick={() => stop(shown.id)}>
              Stop
            </Button>
          )}
        </div>
        {children(shown)}
      </section>
    </div>
  );
}

/** Processes end with their session, so one that the daemon does not hold has none to ask about. */
const command = async (session: LiveSession, name: string, argument = "") =>
  session.status.value && (await call("session.command", { session: session.id, name, argument })).views[0];

function Log({ session, item: { id, state, ports } }: { session: LiveSession; item: Item & { ports: string[] } }) {
  const log = useLoad(async () => ((await command(session, "logs", id)) as ViewOf<"terminal">).output ?? "", [id]);
  useTicking(state === "active", log);
  useLayoutEffect(log.reload, [state]);
  const box = useRef<HTMLPreElement>(null);
  const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = box.current ?? {};
  // It follows the end, unless the user has scrolled away.
  useLayoutEffect(() => {
    if (scrollHeight - scrollTop - clientHeight < 20) box.current!.scrollTop = box.current!.scrollHeight;
  }, [log.value]);
  const link = (port: string) => (
    <a href={`http://localhost:${port}/`} target="_blank" rel="noreferrer">
      localhost:{port}
    </a>
  );
  return (
    <>
      {ports.length > 0 && (
        <p class="pane-bar row wrap">
          <span class="muted">Listening on</span>
          {ports.map((port) => (IS_LOCAL ? link(port) : <span>port {port}</span>))}
        </p>
      )}
      <pre ref={box} class="log scroll" tabIndex={0}>
        {log.error ?? inert(log.value ?? "")}
      </pre>
    </>
  );
}

export function Processes(props: PaneProps) {
  const { session } = props;
  const table = useLoad(async () => {
    const view = await command(session, "procs");
    return (view?.type === "table" ? view.rows : []).map(([id = "", status = "", ports = "", about = ""]) => {
      const ending = /code [^0]/.test(status) ? "failed" : "done";
      const state: Item["state"] = status.startsWith("running") ? "active" : ending;
      return { id, about, status, state, ports: ports.match(/\d+/g) ?? [] };
    });
  }, [session.status.value?.id]);
  useFresh(session, /^plugin\./, table);
  useTicking(table.value?.some(({ state }) => state === "active") === true, table);
  if (!session.status.value) return <p class="empty">Processes show here while the daemon runs this session.</p>;
  return (
    <Await loaded={table}>
      {(items) => (
        <Roster
          {...props}
          part="processes"
          items={items}
          stop={(id) => command(session, "stop", id).finally(table.reload)}
        >
          {(item) => <Log session={session} item={item} />}
        </Roster>
      )}
    </Await>
  );
}

function Work({ session, item }: { session: LiveSession; item: Result<"insight.subAgents">[number] }) {
  const { id, state, result, session: own } = item;
  const insight = useCall("insight.get", { session: session.id, subAgent: id });
  useTicking(state === "active", insight);
  useLayoutEffect(insight.reload, [state]);
  return (
    <div class="page stack" tabIndex={0}>
      {result && (
        <div class="card">
          <Markdown text={result} />
        </div>
      )}
      <Await loaded={insight}>
        {({ runs, ...rest }) =>
          runs.length > 0 ? <Timeline run={runs.at(-1)!} {...rest} /> : <p class="empty">It has not begun.</p>
        }
      </Await>
      <a href={href("s", own)}>Its whole conversation</a>
    </div>
  );
}

export function SubAgents(props: PaneProps) {
  const { session } = props;
  const team = useCall("insight.subAgents", { session: session.id });
  useFresh(session, /^plugin\./, team);
  useTicking(team.value?.some(({ state }) => state === "active") === true, team);
  const stop = (id: string) =>
    session.call("session.command", { name: "agents", argument: `stop ${id}` }).finally(team.reload);
  return (
    <Await loaded={team}>
      {(items) => (
        <Roster {...props} part="sub-agents" items={items} stop={stop}>
          {(item) => <Work session={session} item={item} />}
        </Roster>
      )}
    </Await>
  );
}
