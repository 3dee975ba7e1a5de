// One entry of the transcript.
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count, oneLine, tail } from "../../../base/text.ts";
import { type Entry, type ToolEntry, viewOf } from "../../../client/transcript.ts";
import type { Part } from "../../../protocol/content.ts";
import { textOf } from "../../../protocol/parts.ts";
import { needsNames } from "../../shared/diff.ts";
import { isSilent, slowness, targetOf } from "../../shared/words.ts";
import { Guard } from "../kit/controls.tsx";
import { Icon } from "../kit/icons.tsx";
import { Code } from "../views/code.tsx";
import { Diff, DiffCounts } from "../views/diff.tsx";
import { Markdown } from "../views/markdown.tsx";
import { Picture } from "../views/picture.tsx";
import { Output, View } from "../views/view.tsx";
import { Ending } from "./ending.tsx";
import type { LiveSession } from "./live.ts";

const GLIMPSE = { lines: 4, diffRows: 16 };

interface FoldProps {
  summary: ComponentChildren;
  glimpse?: ComponentChildren;
  children(): ComponentChildren;
}

/** Its inside is drawn only once it is opened. Until then `glimpse` stands for it. */
function Fold({ summary, glimpse, children }: FoldProps) {
  const [open, setOpen] = useState(false);
  return (
    <div class="fold">
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary class="item">
          {summary}
          <Icon name="chevron" />
        </summary>
        {open && <div class="inside">{children()}</div>}
      </details>
      {!open && glimpse && <div class="inside">{glimpse}</div>}
    </div>
  );
}

export const Thinking = ({ text, live }: { text: string; live?: boolean }) => (
  <Fold summary={<em class="muted clip">{oneLine(live ? tail(text, 120) : text, 200).replaceAll("**", "")}</em>}>
    {() => <p class="muted literal">{text.trim()}</p>}
  </Fold>
);

const pictures = (parts: Part[], session: string) =>
  parts.map((part) => part.type === "media" && <Picture {...part} session={session} />);

function glimpseOf({ result, output, target }: ToolEntry, session: string): ComponentChildren {
  const [{ denial, isError, parts = [] } = {}, view] = [result, result && viewOf(result)];
  if (denial) return <p class="error small">Refused: {denial.reason}</p>;
  if (view?.type === "diff")
    return <Diff files={view.files} most={GLIMPSE.diffRows} named={needsNames(view.files, target)} />;
  if (view?.type === "image") return <View view={view} session={session} />;
  if (view?.type === "text" && !isError) return <p class="muted">{oneLine(view.text, 200)}</p>;
  const printed = view?.type === "terminal" ? view.output! : isError ? textOf(parts) : output;
  const end = tail(printed.trimEnd(), 600).split("\n").slice(-GLIMPSE.lines).join("\n");
  return !isSilent(end) && <Output text={end} />;
}

function insideOf({ call, result, output }: ToolEntry, session: string): ComponentChildren {
  const [parts = [], view] = [result?.parts, result && viewOf(result)];
  const text = result ? textOf(parts) : output;
  if (view && view.type !== "file") return <View view={view} session={session} />;
  return [<Code text={call.args} language="json" />, text && <Output text={text} />, pictures(parts, session)];
}

function Tool({ entry, session }: { entry: ToolEntry; session: string }) {
  const view = entry.result?.view;
  const summary = (
    <>
      <span
        class={`dot ${{ waiting: "muted", running: "busy", done: "success", failed: "error" }[entry.state]}`}
        role="img"
        aria-label={entry.state}
      />
      <strong>{oneLine(entry.call.name, 40)}</strong>
      <span class="mono muted clip">{targetOf(entry)}</span>
      {view?.type === "diff" && <DiffCounts files={view.files} />}
      {view?.type === "file" && <span class="fact">{count(view.lines, "line")}</span>}
      {view?.type === "terminal" && Boolean(view.exitCode) && <span class="fact error">exit {view.exitCode}</span>}
      {slowness(entry) && <span class="fact">{slowness(entry)}</span>}
    </>
  );
  return (
    <Fold summary={summary} glimpse={glimpseOf(entry, session)}>
      {() => insideOf(entry, session)}
    </Fold>
  );
}

function draw(entry: Entry, session: LiveSession): ComponentChildren {
  switch (entry.kind) {
    case "input":
      return (
        <div class="said">
          {entry.source !== "user" && <span class="badge">{entry.source}</span>}
          <div class="row wrap">{pictures(entry.parts, session.id)}</div>
          <p class="literal scroll" tabIndex={textOf(entry.parts).length > 300 ? 0 : undefined}>
            {textOf(entry.parts)}
          </p>
        </div>
      );
    case "text":
      return <Markdown text={entry.text} />;
    case "thinking":
      return <Thinking text={entry.text} />;
    case "tool":
      return <Tool entry={{ ...entry }} session={session.id} />;
    case "note":
      return (
        <div class="stack">
          <p class={`literal small ${entry.level === "info" ? "muted" : "warning"}`}>{entry.text.trim()}</p>
          {entry.view && <View view={entry.view} session={session.id} />}
        </div>
      );
    case "end":
      return <Ending report={entry.report} rated={session.transcript.ratings.get(entry.seq)} session={session} />;
  }
}

/** Entries change in place, so `version` says when one must be drawn again. */
function Drawn({ entry, session, version }: { entry: Entry; session: LiveSession; version: unknown[] }) {
  return useMemo(() => <>{draw(entry, session)}</>, version);
}

export function entryRow(entry: Entry, key: unknown, session: LiveSession): ComponentChildren {
  const version =
    entry.kind === "tool" ? [entry.state, entry.output] : [entry, session.transcript.ratings.get(entry.seq)];
  return (
    <Guard key={key}>
      <Drawn entry={entry} session={session} version={version} />
    </Guard>
  );
}
