// Each kind of view, drawn once.
import { formatCount } from "../../../base/format.ts";
import { inert } from "../../../base/text.ts";
import type { View as ViewData, ViewOf } from "../../../protocol/views.ts";
import { exact } from "../../shared/exact.ts";
import { percent, sharesOf } from "../../shared/shares.ts";
import { viewText } from "../../print/view.ts";
import { Icon } from "../kit/icons.tsx";
import { Code } from "./code.tsx";
import { Diff } from "./diff.tsx";
import { Markdown } from "./markdown.tsx";
import { Picture } from "./picture.tsx";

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

function Shares(view: ViewOf<"shares">) {
  const { used, ranked, heading } = sharesOf(view);
  return (
    <div class="shares stack">
      <p>{heading}</p>
      <div class="bar">
        {ranked.map(({ amount, colour }) => (
          <span style={{ flexGrow: amount, background: `var(--${colour})` }} />
        ))}
      </div>
      <ul class="list">
        {ranked.map(({ label, amount, colour }) => (
          <li class="row">
            <span class="dot" style={{ color: `var(--${colour})` }} />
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
      return <p class="mono">{viewText(view)}</p>;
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
