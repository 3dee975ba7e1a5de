// Where the session's time, money and context went.
import { useRef } from "preact/hooks";
import { formatCost, formatCount, formatTime } from "../../../base/format.ts";
import type { Usage } from "../../../protocol/content.ts";
import type { Run, Span } from "../../../protocol/groups/workspace.ts";
import { promptTokens } from "../../../protocol/parts.ts";
import type { PaneProps } from "../conversation/live.ts";
import { useCall } from "../hooks.ts";
import { Await } from "../kit/controls.tsx";
import { go } from "../router.ts";
import { View } from "../views/view.tsx";
import { useFresh, useTicking } from "./hooks.ts";
import { Timeline } from "./timeline.tsx";

/** Fewer columns than this are as wide as if there were this many. */
const LEAST_COLUMNS = 12;
const TOKENS = ["Cached", "Fresh", "Output"];
const tokensOf = (usage: Usage) => [usage.cacheRead, promptTokens(usage) - usage.cacheRead, usage.output];
const sum = (amounts: number[]) => amounts.reduce((total, amount) => total + amount, 0);

interface ColumnsProps {
  title: string;
  /** What each of a column's amounts is, from the bottom up. */
  series: string[];
  columns: { label: string; amounts: number[] }[];
  format(amount: number): string;
  picked?: number;
  onPick?(index: number): void;
}

function Columns({ title, series, columns, format, picked, onPick }: ColumnsProps) {
  const totals = columns.map(({ amounts }) => sum(amounts));
  const top = Math.max(0, ...totals);
  const summary = `${format(sum(totals))} in all`;
  return (
    <figure class="card chart">
      <figcaption class="row wrap">
        <h2 class="grow">{title}</h2>
        <span class="muted">{summary}</span>
      </figcaption>
      <span class="muted small">{format(top)}</span>
      <svg
        role="img"
        aria-label={`${title}: ${summary}, at most ${format(top)}`}
        viewBox={`0 0 ${Math.max(columns.length, LEAST_COLUMNS)} 1`}
        preserveAspectRatio="none"
      >
        {columns.map(({ label, amounts }, at) => (
          <g key={at} class={at === picked ? "picked" : ""} onClick={() => onPick?.(at)}>
            <title>{[label, ...series.map((name, part) => `${name}: ${format(amounts[part]!)}`)].join("\n")}</title>
            <rect class="slot" x={at} width="1" height="1" />
            {amounts.map((amount, part) => (
              <rect
                class={series[part]}
                x={at + 0.15}
                width="0.7"
                y={1 - sum(amounts.slice(0, part + 1)) / (top || 1)}
                height={amount / (top || 1)}
              />
            ))}
          </g>
        ))}
      </svg>
      <p class="row muted small">
        {series.length > 1 &&
          series.map((name) => (
            <>
              <span class={`dot ${name}`} /> {name}
            </>
          ))}
      </p>
    </figure>
  );
}

const nameOf = ({ prompt }: Run, index: number) => `${index + 1}. ${prompt}`;

/** Where a model has no known price, tokens stand in for it. */
const costOf = (runs: Run[]): ColumnsProps =>
  runs.some(({ cost }) => cost === null)
    ? {
        title: "Tokens by run",
        series: TOKENS,
        format: formatCount,
        columns: runs.map((run, at) => ({ label: nameOf(run, at), amounts: tokensOf(run.usage) })),
      }
    : {
        title: "Cost by run",
        series: ["Cost"],
        format: formatCost,
        columns: runs.map((run, at) => ({ label: nameOf(run, at), amounts: [run.cost!] })),
      };

const requestsOf = (spans: Span[]) =>
  spans.flatMap(({ text, usage }) => (usage ? { label: text, amounts: tokensOf(usage) } : []));

export default function Insight({ session, path: [number] }: PaneProps) {
  const wanted = Number(number) >= 1 ? Math.floor(Number(number)) - 1 : undefined;
  const insight = useCall("insight.get", { session: session.id, run: wanted });
  const totals = useCall("insight.totals", { session: session.id });
  useFresh(session, /^(turn|model|tool|question|session)\./, insight);
  useFresh(session, /^(turn\.ended|model\.responded|context\.|session\.)/, totals);
  useTicking(session.status.value?.running === true, insight);
  const pick = (index: number) => go("s", session.id, "insight", String(index + 1));

  // The runs stay while another's spans load, so that their menu keeps the focus.
  const known = useRef<Run[]>([]);
  const runs = (known.current = insight.value?.runs ?? known.current);
  const index = wanted ?? runs.length - 1;
  if (!runs[index]) return <Await loaded={insight}>{() => <p class="empty">Nothing has run yet.</p>}</Await>;

  return (
    <>
      <div class="pane-bar row">
        <select aria-label="Run" value={index} onChange={({ currentTarget }) => pick(Number(currentTarget.value))}>
          {runs.map((run, at) => (
            <option value={at}>{nameOf(run, at)}</option>
          ))}
        </select>
        <span class="muted fixed">{formatTime(runs[index].start)}</span>
      </div>
      <div class="page stack" tabIndex={0}>
        <section class="card stack">
          <h2>Timeline</h2>
          <Await loaded={insight}>{({ spans, now }) => <Timeline run={runs[index]!} spans={spans} now={now} />}</Await>
        </section>
        <div class="charts">
          <Columns {...costOf(runs)} picked={index} onPick={pick} />
          <Columns
            title="Tokens by request"
            series={TOKENS}
            format={formatCount}
            columns={requestsOf(insight.value?.spans ?? [])}
          />
        </div>
        <Await loaded={totals}>
          {({ context, usage }) => (
            <>
              <section class="card stack fills">
                <h2>What fills the context</h2>
                <View view={context} />
              </section>
              <section class="card stack">
                <h2>Usage</h2>
                {usage.map((view) => (
                  <View view={view} />
                ))}
              </section>
            </>
          )}
        </Await>
      </div>
    </>
  );
}
