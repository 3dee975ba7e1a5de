// A session's page: its heading, its tabs, and under any of them what waits for an answer.
import { useEffect, useMemo } from "preact/hooks";
import { Button, lazy, Problem, tabFor, Tabs } from "../kit/controls.tsx";
import { folderName } from "../kit/format.ts";
import { href } from "../router.ts";
import { createActions } from "./actions.ts";
import { Composer } from "./composer.tsx";
import { Notices, Plan, Questions, Queued, Shown } from "./dock.tsx";
import { Feed } from "./feed.tsx";
import { LiveSession, type PaneProps } from "./live.ts";
import "./conversation.css";

const PANES = {
  Conversation: Feed,
  Review: lazy<PaneProps>(() => import("../panes/review.tsx")),
  Workspace: lazy<PaneProps>(() => import("../panes/workspace.tsx")),
  Insight: lazy<PaneProps>(() => import("../panes/insight.tsx")),
};

export function SessionPage({ id, path: [tab, ...path] }: { id: string; path: string[] }) {
  const actions = useMemo(() => createActions(new LiveSession(id)), [id]);
  const { session } = actions;
  useEffect(() => () => session.close(), [session]);
  const [current, Pane] = tabFor(PANES, tab);
  const talking = Pane === Feed;
  const summary = session.summary.value;
  if (session.problem.value)
    return (
      <div class="page">
        <Problem>{session.problem.value}</Problem>
      </div>
    );
  if (!summary) return null;
  return (
    <>
      <header class="session-head">
        <div class="row grow">
          <h1 class="clip">{summary.title || "New session"}</h1>
          <span class="badge muted" title={summary.workspace}>
            {folderName(summary.workspace)}
          </span>
          {summary.forkOf && (
            <a class="small" href={href("s", summary.forkOf)}>
              Original
            </a>
          )}
        </div>
        {summary.title && !summary.parent && (
          <div class="session-tools">
            <Button icon="edit" label="Rename" onClick={() => actions.run("rename", "", false)} />
            <Button icon="undo" label="Rewind" onClick={() => actions.run("rewind")} />
            <Button icon="fork" label="Fork" onClick={actions.fork} />
          </div>
        )}
        <Tabs label="Session" place={["s", id]} tabs={PANES} current={current} />
      </header>
      <Pane session={session} path={path} />
      <div class="dock">
        <div class="above">
          {talking && <Notices {...actions} />}
          {talking && <Plan {...actions} />}
          {talking && <Queued {...actions} />}
          <Shown {...actions} />
          <Questions {...actions} />
        </div>
        {talking && !summary.parent && <Composer {...actions} />}
      </div>
    </>
  );
}
