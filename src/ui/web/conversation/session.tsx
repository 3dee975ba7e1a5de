import { useEffect, useMemo } from "preact/hooks";
import { lazy, Problem, Tabs } from "../kit/controls.tsx";
import { href } from "../router.ts";
import { LiveSession, type PaneProps } from "./live.ts";

const PANES = new Map([
  ["review", { text: "Review", Pane: lazy<PaneProps>(() => import("../panes/review.tsx")) }],
  ["workspace", { text: "Workspace", Pane: lazy<PaneProps>(() => import("../panes/workspace.tsx")) }],
  ["insight", { text: "Insight", Pane: lazy<PaneProps>(() => import("../panes/insight.tsx")) }],
]);

export function SessionPage({ id, path: [tab = "", ...path] }: { id: string; path: string[] }) {
  const session = useMemo(() => new LiveSession(id), [id]);
  useEffect(() => () => session.close(), [session]);
  const Pane = PANES.get(tab)?.Pane;
  if (session.problem.value) return <Problem>{session.problem.value}</Problem>;
  return (
    <>
      <Tabs
        label="Session"
        tabs={[...PANES].map(([name, { text }]) => ({ href: href("s", id, name), text, current: name === tab }))}
      />
      {Pane && session.summary.value && <Pane session={session} path={path} />}
    </>
  );
}
