// What one run spent its time on: a lane for each kind, then each span in turn.
import { useState } from "preact/hooks";
import { formatMs } from "../../../base/duration.ts";
import { count } from "../../../base/text.ts";
import type { Run, Span } from "../../../protocol/groups/workspace.ts";
import { Button } from "../kit/controls.tsx";

const LANES = { model: "Model", tool: "Tools", waiting: "Waiting" };
const ROWS_AT_ONCE = 50;

export function Timeline({ run, spans, now }: { run: Run; spans: Span[]; now: number }) {
  const [most, setMost] = useState(ROWS_AT_ONCE);
  const length = Math.max(1, (run.end ?? now) - run.start);
  const percent = (ms: number) => `${(100 * ms) / length}%`;

  /** Calls that overlap count once. */
  function timeIn(some: Span[]): number {
    let [total, reached] = [0, 0];
    for (const { start, end = now } of some.toSorted((a, b) => a.start - b.start)) {
      total += Math.max(0, end - Math.max(start, reached));
      reached = Math.max(reached, end);
    }
    return total;
  }

  const row = (label: string, some: Span[], failed?: boolean) => (
    <li>
      <span class={failed ? "error" : ""} title={label}>
        {label}
      </span>
      <svg aria-hidden="true">
        {some.map(({ kind, text, start, end = now, failed }) => (
          <rect
            class={failed ? "error" : kind}
            x={percent(start - run.start)}
            width={percent(end - start)}
            height="100%"
          >
            <title>{`${formatMs(end - start)}: ${text}`}</title>
          </rect>
        ))}
      </svg>
      <span class="muted">{formatMs(timeIn(some))}</span>
    </li>
  );

  return (
    <div class="timeline stack">
      <ul class="list lanes" aria-label="Time by kind">
        {Object.entries(LANES).map(([lane, label]) =>
          row(
            label,
            spans.filter(({ kind }) => kind === lane),
          ),
        )}
        <li class="muted small">
          <span>{run.outcome?.replace("_", " ") ?? "running"}</span>
          <span class="axis">
            {[0, 0.5, 1].map((share) => (
              <span>{share && formatMs(share * length)}</span>
            ))}
          </span>
        </li>
      </ul>
      {spans.length > most && (
        <Button onClick={() => setMost(most + 4 * ROWS_AT_ONCE)}>{count(spans.length - most, "earlier step")}</Button>
      )}
      <ol class="list spans small" aria-label="Steps">
        {spans
          .slice(-most)
          .map((span) =>
            row(span.kind === "model" ? span.text.replace(/^#+ |\*\*|`/g, "") : span.text, [span], span.failed),
          )}
      </ol>
    </div>
  );
}
