import { diffWordsWithSpace } from "diff";
import { type ComponentChildren, Fragment } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count } from "../../../base/text.ts";
import type { FileDiff } from "../../../protocol/views.ts";
import { aboutFile, linesChanged, markEdges, type Row, rowsOf } from "../../shared/diff.ts";
import { exact } from "../../shared/exact.ts";
import type { Coloured, Highlighter } from "../../shared/syntax.ts";
import { painted, useHighlighter } from "./code.tsx";

interface DiffProps {
  files: FileDiff[];
  /** Whether each file has a heading. */
  named?: boolean;
  /** Rows of a file past this many wait behind a button. */
  most?: number;
  fileActions?: ComponentChildren;
  hunkActions?(index: number): ComponentChildren;
  /** Makes each line's number a button. A removed line has its old number, and any other its new one. */
  onLine?(row: Row): void;
  belowLine?(row: Row): ComponentChildren;
}

const MORE_ROWS = 1000;
const KINDS: Record<string, string> = { "+": "added", "-": "removed" };
const shown = ({ text }: Row) => exact(text);

function between(pieces: Coloured[], from: number, to: number): Coloured[] {
  let at = 0;
  return pieces
    .map(({ text, colour }) => ({
      colour,
      text: text.slice(Math.max(0, from - at), Math.max(0, to - (at += text.length) + text.length)),
    }))
    .filter(({ text }) => text);
}

function Words({ row, highlight }: { row: Row; highlight: Highlighter }) {
  return useMemo(() => {
    const pieces = highlight(shown(row));
    const edges = [0, ...markEdges(row, shown, () => diffWordsWithSpace)];
    const spans = edges.map((from, index) => painted(between(pieces, from, edges[index + 1] ?? Infinity)));
    return <span class="words">{spans.map((span, index) => (index % 2 ? <mark>{span}</mark> : span))}</span>;
  }, [row, highlight]);
}

export function DiffCounts({ files }: { files: FileDiff[] }) {
  const { added, removed } = linesChanged(files);
  return (
    <span class="counts mono">
      {added > 0 && <span class="success">+{added}</span>} {removed > 0 && <span class="error">−{removed}</span>}
    </span>
  );
}

function File(props: DiffProps & { file: FileDiff }) {
  const { file, named = true, most = 400, fileActions, hunkActions, onLine, belowLine } = props;
  const [more, setMore] = useState(0);
  const highlight = useHighlighter(file.path);
  const hunks = useMemo(
    () =>
      file.hunks
        .split(/(?<=\n)(?=@@ )/)
        .filter(Boolean)
        .map((text) => ({ text, rows: rowsOf(text) })),
    [file.hunks],
  );
  const hidden = hunks.reduce((sum, { rows }) => sum + rows.length, 0) - most - more;
  let room = most + more;

  const line = (row: Row) => (
    <>
      <div class={`diff-line ${KINDS[row.sign] ?? ""}`}>
        {onLine ? (
          <button
            class="number"
            aria-label={`Comment on ${KINDS[row.sign] ?? "unchanged"} line ${row.number}`}
            onClick={() => onLine(row)}
          >
            {row.number}
          </button>
        ) : (
          <span class="number">{row.number}</span>
        )}
        <span class="sign">{row.sign}</span>
        <Words row={row} highlight={highlight} />
      </div>
      {belowLine?.(row)}
    </>
  );

  return (
    <div class="diff">
      {(named || file.note || !file.hunks) && (
        <div class="diff-file row">
          <span class="mono">{exact(file.path)}</span>
          <DiffCounts files={[file]} />
          <span class="muted small grow">{aboutFile(file)}</span>
          {fileActions}
        </div>
      )}
      {hunks.map(
        ({ text, rows }, index) =>
          room > 0 && (
            <Fragment key={text}>
              {(hunkActions || index > 0) && (
                <div class="diff-hunk row">
                  <span class="mono muted clip grow">{text.slice(0, text.indexOf("\n"))}</span>
                  {hunkActions?.(index)}
                </div>
              )}
              {rows.slice(0, (room -= rows.length) + rows.length).map(line)}
            </Fragment>
          ),
      )}
      {hidden > 0 && (
        <button class="quiet more" onClick={() => setMore(more + MORE_ROWS)}>
          {count(hidden, "more line")}
        </button>
      )}
    </div>
  );
}

export const Diff = (props: DiffProps) => (
  <div class="stack">
    {props.files.map((file) => (
      <File key={file.path} {...props} file={file} />
    ))}
  </div>
);
