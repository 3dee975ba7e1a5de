// The session's folder: its files, a shell in it, and what the agent has running there.
import type { PaneProps } from "../conversation/live.ts";
import { lazy, Tabs } from "../kit/controls.tsx";
import { href } from "../router.ts";
import { Files } from "./files.tsx";
import { Processes, SubAgents } from "./running.tsx";

const PARTS = [
  { name: "files", text: "Files", Part: Files },
  { name: "terminal", text: "Terminal", Part: lazy<PaneProps>(() => import("./terminal.tsx")) },
  { name: "processes", text: "Processes", Part: Processes },
  { name: "sub-agents", text: "Sub-agents", Part: SubAgents },
];

export default function Workspace({ session, path: [wanted, ...path] }: PaneProps) {
  const shown = PARTS.find(({ name }) => name === wanted) ?? PARTS[0]!;
  const tabs = PARTS.map(({ name, text }) => ({
    href: href("s", session.id, "workspace", name),
    text,
    current: name === shown.name,
  }));
  return (
    <>
      <div class="pane-bar">
        <Tabs label="Workspace" tabs={tabs} />
      </div>
      <shown.Part session={session} path={path} />
    </>
  );
}
