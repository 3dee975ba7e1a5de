// The session's folder: its files, a shell in it, and what the agent has running there.
import type { PaneProps } from "../conversation/live.ts";
import { lazy, tabFor, Tabs } from "../kit/controls.tsx";
import { Files } from "./files.tsx";
import { Processes, SubAgents } from "./running.tsx";

const PARTS = { Files, Terminal: lazy<PaneProps>(() => import("./terminal.tsx")), Processes, "Sub-agents": SubAgents };

export default function Workspace({ session, path: [wanted, ...path] }: PaneProps) {
  const [current, Part] = tabFor(PARTS, wanted);
  return (
    <>
      <div class="pane-bar">
        <Tabs label="Workspace" place={["s", session.id, "workspace"]} tabs={PARTS} current={current} />
      </div>
      <Part session={session} path={path} />
    </>
  );
}
