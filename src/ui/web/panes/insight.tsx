import type { PaneProps } from "../conversation/live.ts";

export default function Insight({ session }: PaneProps) {
  return <p class="empty">Insight of {session.id}</p>;
}
