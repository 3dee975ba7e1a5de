// Each kind of view, drawn once.
import { formatCount } from "../../../base/format.ts";
import { count, inert } from "../../../base/text.ts";
import type { View as ViewData, ViewOf } from "../../../protocol/views.ts";
import { exact } from "../../shared/exact.ts";
import { Icon } from "../kit/icons.tsx";
import { Code } from "./code.tsx";
import { Diff } from "./diff.tsx";
import { Markdown } from "./markdown.tsx";
import { Picture } from "./picture.tsx";

/** For the parts of a whole, the largest first. The smallest all take the last. */
export const SERIES = ["name", "accent", "string", "keyword", "type", "error", "muted"].map((name) => `var(--${name})`);
const colourOf = (rank: number) => SERIES[rank] ?? SERIES.at(-1);

export const Output = ({ text }: { text: string }) => (
  <pre class="output" tabIndex={0}>
    {inert(text).trimEnd()}
  </pre>
);

const List = ({ items }: ViewOf<"list">) => (
  <ul class="list steps">
    {items.map(({ text, detail, state }) => (
      <li class={state}>
        <span class="mark" role={state && "img"} aria-label={state}>
          {state === "done" ? <Icon name="check" /> : state === "failed" ? <Icon name="close" /> : <span class="dot" />}
        </span>
        <span>
          {text} <span class="muted">{detail}</span>
        </span>
      </li>
    ))}
  </ul>
);

const Table = ({ columns, rows }: ViewOf<"table">) => (
  <div class="scroll" tabIndex={0}>
    <table>
      {columns.some(Boolean) && (
        <thead>
          <tr>{columns.map((name) => (name ? <th>{name}</th> : <td />))}</tr>
        </thead>
      )}
      <tbody>
        {rows.map((row) => (
          <tr>
            {row.map((cell) => (
              <td class="literal">{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  </div>
);

function Shares({ total, unit, parts }: ViewOf<"shares">) {
  const largest = parts.filter(({ amount }) => amount > 0).sort((a, b) => b.amount - a.amount);
  const used = largest.reduce((sum, { amount }) => sum + amount, 0);
  const percent = (amount: number, whole: number) => `${Math.round((100 * amount) / (whole || 1))}%`;
  return (
    <div class="shares stack">
      <p>
        {formatCount(used)} of {formatCount(total)} {unit} <span class="muted">({percent(used, total)})</span>
      </p>
      <div class="bar">
        {largest.map(({ amount }, rank) => (
          <span style={{ flexGrow: amount, background: colourOf(rank) }} />
        ))}
      </div>
      <ul class="list">
        {largest.map(({ label, amount }, rank) => (
          <li class="row">
            <span class="dot" style={{ color: colourOf(rank) }} />
            <span class="grow">{label}</span>
            {formatCount(amount)}
            <span class="muted share">{percent(amount, used)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}

/** `session` is where its pictures are. */
export function View({ view, session }: { view: ViewData; session?: string }) {
  switch (view.type) {
    case "text":
      return view.markdown ? <Markdown text={view.text} /> : <pre>{inert(view.text).trimEnd()}</pre>;
    case "terminal":
      return (
        <div class="command">
          <Code text={exact(view.command)} language="bash" />
          {view.output && <Output text={view.output} />}
        </div>
      );
    case "diff":
      return <Diff files={view.files} />;
    case "file":
      return (
        <p class="mono">
          {view.path}{" "}
          <span class="muted">
            {count(view.lines, "line")} from line {view.firstLine}
          </span>
        </p>
      );
    case "list":
      return <List {...view} />;
    case "table":
      return <Table {...view} />;
    case "shares":
      return <Shares {...view} />;
    case "image":
      return <Picture {...view} session={session} />;
  }
}
