import type { PaneProps } from "../conversation/live.ts";

export default function Workspace({ session }: PaneProps) {
  return <p class="empty">Workspace of {session.id}</p>;
}
