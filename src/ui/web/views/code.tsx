import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Coloured, type Highlighter, loaderFor, LONGEST_CODE } from "../../shared/syntax.ts";
import { CopyButton } from "../kit/controls.tsx";
import "./views.css";

const loaded = new Map<unknown, Highlighter>();
const plain: Highlighter = (text) => [{ text }];

/** Gives no colours until the language has loaded. */
export function useHighlighter(language = ""): Highlighter {
  const load = loaderFor(language);
  const [, redraw] = useState<unknown>();
  useEffect(() => {
    if (!load || loaded.has(load)) return;
    const keep = (highlight: Highlighter) =>
      loaded.set(load, (code) => (code.length > LONGEST_CODE ? plain : highlight)(code));
    load()
      .then(keep)
      .then(
        () => redraw({}),
        () => {},
      );
  }, [load]);
  return loaded.get(load) ?? plain;
}

export const painted = (pieces: Coloured[]): ComponentChildren =>
  pieces.map(({ text, colour }) => (colour ? <span style={{ color: `var(--${colour})` }}>{text}</span> : text));

/** Long code is coloured in runs that end before an unindented line, where no string or comment is likely to be open. */
function runsOf(text: string): string[] {
  const runs = [""];
  for (const line of text.split(/(?<=\n)/)) {
    const { length } = runs.at(-1)!;
    if (length > LONGEST_CODE * 0.8 || (length > LONGEST_CODE / 4 && /^\w/.test(line))) runs.push("");
    runs[runs.length - 1] += line;
  }
  return runs;
}

function Run({ text, highlight, numbered }: { text: string; highlight: Highlighter; numbered: boolean }) {
  return useMemo(() => {
    if (!numbered) return <>{painted(highlight(text))}</>;
    const lines: Coloured[][] = [[]];
    for (const { text: piece, colour } of highlight(text.replace(/\n$/, "")))
      piece
        .split("\n")
        .forEach((part, index) => (index > 0 && lines.push([]), lines.at(-1)!.push({ text: part, colour })));
    return (
      <>
        {lines.map((line) => (
          <span class="line">
            {painted(line)}
            {"\n"}
          </span>
        ))}
      </>
    );
  }, [text, highlight]);
}

interface CodeProps {
  text: string;
  /** A fence's word or a file's name. */
  language?: string;
  /** Numbers the lines from here. */
  firstLine?: number;
}

export function Code({ text, language, firstLine }: CodeProps) {
  const highlight = useHighlighter(language);
  return (
    <div class="code">
      <pre style={{ counterReset: `line ${(firstLine ?? 1) - 1}` }}>
        {runsOf(text).map((run) => (
          <Run text={run} highlight={highlight} numbered={firstLine !== undefined} />
        ))}
      </pre>
      <CopyButton text={text} />
    </div>
  );
}
