// The conversation. Only its end is drawn, and more as the user scrolls back, so its length costs nothing.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatMs } from "../../../base/duration.ts";
import type { Entry } from "../../../client/transcript.ts";
import { Button } from "../kit/controls.tsx";
import { act } from "../kit/toasts.tsx";
import { entryRow, Thinking } from "./entry.tsx";
import type { LiveSession } from "./live.ts";

const DRAWN = 40;
/** The first frame draws only so many, and the next adds the others above them. */
const DRAWN_AT_ONCE = 14;
/** In pixels from an end, where it counts as reached. */
const NEAR = { top: 600, bottom: 40 };

function Activity({ session }: { session: LiveSession }) {
  const { draft, openCalls, questions, runningSince } = session.current;
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  if (!session.status.value)
    return <p class="muted small">This turn is going on outside the daemon, or was cut short.</p>;
  const writing = draft.call ? `Writing a ${draft.call} call` : draft.text ? "Writing" : "Thinking";
  const doing = questions.size > 0 ? "Waiting for you" : openCalls.size > 0 ? "Running" : draft.status || writing;
  const seconds = Math.floor((Date.now() - runningSince!) / 1000);
  return (
    <p class="row muted small">
      <span class="dot busy" /> {doing} {seconds > 0 && `· ${formatMs(seconds * 1000)}`}
    </p>
  );
}

/** A finished reply takes over the elements that it streamed into, which keeps the user's selection and spares a long frame. */
function useRows(session: LiveSession, from: number): ComponentChildren[] {
  const { entries, draft } = session.current;
  const stream = useRef({ text: "", key: {}, keys: new WeakMap<Entry, object>() }).current;
  if (stream.text && !draft.text.startsWith(stream.text)) {
    const reply = entries.findLast(({ kind }) => kind === "text");
    if (reply?.kind === "text" && reply.text.startsWith(stream.text)) stream.keys.set(reply, stream.key);
    stream.key = {};
  }
  stream.text = draft.text;
  // An empty place that stayed in the list could make the reply, and not it, count as moved.
  return [
    ...entries.slice(from).map((entry) => entryRow(entry, stream.keys.get(entry) ?? entry, session)),
    draft.thinking && <Thinking key="thinking" text={draft.thinking} live={!draft.text} />,
    draft.text && entryRow({ kind: "text", seq: 0, text: draft.text }, stream.key, session),
  ].filter(Boolean);
}

export function Feed({ session }: { session: LiveSession }) {
  const { entries, draft, runningSince } = session.current;
  const scroller = useRef<HTMLDivElement>(null);
  /** The first entry to draw. With none, the view follows the end. */
  const [first, setFirst] = useState<Entry>();
  const place = useRef({ following: true, top: 0, loading: false, fromEnd: 0 }).current;
  const [drawn, setDrawn] = useState(DRAWN_AT_ONCE);
  const found = first ? entries.lastIndexOf(first) : -1;
  const from = found < 0 ? Math.max(0, entries.length - drawn) : found;
  const hasEarlier = from > 0 || session.hasEarlier;
  const rows = useRows(session, from);

  /** It notes the place, so that a move that comes of shrinking content is not taken for the user's. */
  function toEnd(): void {
    scroller.current?.scrollTo(0, scroller.current.scrollHeight);
    place.top = scroller.current?.scrollTop ?? 0;
  }

  function follow(): void {
    place.following = true;
    setFirst(undefined);
    toEnd();
  }

  async function showEarlier(): Promise<void> {
    if (place.loading) return;
    const top = entries[from];
    [place.loading, place.following] = [true, false];
    setFirst(top);
    const indexOfTop = () => (top ? entries.indexOf(top) : entries.length);
    // A rewind can have taken back whole stretches.
    while (indexOfTop() === 0 && session.hasEarlier && (await act(() => session.loadEarlier())));
    place.loading = false;
    if (!scroller.current) return;
    place.fromEnd = scroller.current.scrollHeight - scroller.current.scrollTop;
    setFirst(entries[Math.max(0, indexOfTop() - DRAWN)]);
  }

  function onScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    const wentUp = scrollTop < place.top;
    place.top = scrollTop;
    if (scrollHeight - scrollTop - clientHeight < (wentUp ? 2 : NEAR.bottom)) return void (place.following || follow());
    if (!wentUp) return;
    place.following = false;
    if (scrollTop < NEAR.top && hasEarlier) void showEarlier();
    else setFirst(entries[from]);
  }

  useLayoutEffect(() => {
    if (place.following) toEnd();
    else if (place.fromEnd) scroller.current!.scrollTop = place.top = scroller.current!.scrollHeight - place.fromEnd;
    place.fromEnd = 0;
  });
  // A rewind can leave too little to scroll.
  useEffect(() => {
    if (entries.length < DRAWN && session.hasEarlier) session.loadEarlier().catch(() => {});
  }, [entries.length < DRAWN && session.revision.value]);
  useEffect(() => {
    setDrawn(DRAWN);
    const observer = new ResizeObserver(() => place.following && toEnd());
    for (const element of [scroller.current!, scroller.current!.firstElementChild!]) observer.observe(element);
    const stop = session.onEvent((event) => event.type === "input.queued" && event.source === "user" && follow());
    return () => (observer.disconnect(), stop());
  }, []);

  /** What the user unfolds must not move away from under them. */
  function onClick({ target }: Event): void {
    if (!(target as Element).closest("summary, .more") || scroller.current!.scrollTop === 0) return;
    place.following = false;
    setFirst(entries[from]);
  }

  return (
    <div
      class="feed"
      ref={scroller}
      role="region"
      aria-label="Conversation"
      tabIndex={0}
      onScroll={onScroll}
      onClick={onClick}
    >
      <div class={`entries ${hasEarlier ? "long" : ""}`}>
        {hasEarlier && (
          <Button kind="quiet" onClick={showEarlier}>
            Show earlier
          </Button>
        )}
        {entries.length === 0 && !runningSince && !hasEarlier && (
          <div class="empty">
            <h2>What should be done?</h2>
            <p class="mono">{session.summary.value?.workspace}</p>
          </div>
        )}
        {rows}
        {runningSince ? <Activity session={session} /> : draft.status && <p class="muted mono">{draft.status}</p>}
      </div>
      {first && (
        <div class="latest">
          <Button icon="down" label="Go to the end" onClick={follow} />
        </div>
      )}
      <p class="unseen" role="status">
        {runningSince ? "The agent is at work." : "The agent is idle."}
      </p>
    </div>
  );
}
