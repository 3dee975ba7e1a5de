// A session's page: its heading, its tabs, and under any of them what waits for an answer.
import { useEffect, useMemo } from "preact/hooks";
import { Button, lazy, Problem, Tabs } from "../kit/controls.tsx";
import { folderName } from "../kit/format.ts";
import { href } from "../router.ts";
import { createActions } from "./actions.ts";
import { Composer } from "./composer.tsx";
import { Notices, Plan, Questions, Queued, Shown } from "./dock.tsx";
import { Feed } from "./feed.tsx";
import { LiveSession, type PaneProps } from "./live.ts";
import "./conversation.css";

const TABS = [
  { name: "review", text: "Review", Pane: lazy<PaneProps>(() => import("../panes/review.tsx")) },
  { name: "workspace", text: "Workspace", Pane: lazy<PaneProps>(() => import("../panes/workspace.tsx")) },
  { name: "insight", text: "Insight", Pane: lazy<PaneProps>(() => import("../panes/insight.tsx")) },
];

export function SessionPage({ id, path: [tab, ...path] }: { id: string; path: string[] }) {
  const actions = useMemo(() => createActions(new LiveSession(id)), [id]);
  const { session } = actions;
  useEffect(() => () => session.close(), [session]);
  const { Pane } = TABS.find(({ name }) => name === tab) ?? {};
  const summary = session.summary.value;
  if (session.problem.value)
    return (
      <div class="page">
        <Problem>{session.problem.value}</Problem>
      </div>
    );
  if (!summary) return null;
  const tabs = [
    { href: href("s", id), text: "Conversation", current: !Pane },
    ...TABS.map(({ name, text }) => ({ href: href("s", id, name), text, current: name === tab })),
  ];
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
        <Tabs label="Session" tabs={tabs} />
      </header>
      {Pane ? <Pane session={session} path={path} /> : <Feed session={session} />}
      <div class="dock">
        <div class="above">
          {!Pane && <Notices {...actions} />}
          {!Pane && <Plan {...actions} />}
          {!Pane && <Queued {...actions} />}
          <Shown {...actions} />
          <Questions {...actions} />
        </div>
        {!Pane && !summary.parent && <Composer {...actions} />}
      </div>
    </>
  );
}
