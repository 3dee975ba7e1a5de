import type { PaneProps } from "../conversation/live.ts";

export default function Review({ session }: PaneProps) {
  return <p class="empty">Review of {session.id}</p>;
}
