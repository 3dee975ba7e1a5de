// A file's outline, and where in a file a name stands.
import type { DocumentSymbol, Position, Range, SymbolInformation } from "vscode-languageserver-protocol";
import { escapeRegExp } from "../../base/text.ts";

/** In the protocol's order, which counts from 1. */
export const SYMBOL_KINDS = `file module namespace package class method property field constructor enum interface
  function variable constant string number boolean array object key null member struct event operator type`.split(
  /\s+/,
);
const HAS_LOCALS = /^(method|constructor|function)$/;

/** The protocol ends a line in any of three ways. */
export const linesOf = (text = ""): string[] => text.split(/\r\n?|\n/);

export interface Outlined {
  name: string;
  kind: number;
  range: Range;
  nameLine: number;
  depth: number;
  parent?: string;
  /** A value inside a function, which an outline is better without. */
  isLocal: boolean;
}

export function outlineOf(symbols: (DocumentSymbol | SymbolInformation)[] | null, above?: Outlined): Outlined[] {
  const inFunction = HAS_LOCALS.test(SYMBOL_KINDS[(above?.kind ?? 0) - 1] ?? "");
  return (symbols ?? []).flatMap((symbol) => {
    const { name, kind } = symbol;
    const isLocal = Boolean(above?.isLocal) || (inFunction && !HAS_LOCALS.test(SYMBOL_KINDS[kind - 1] ?? ""));
    const common = { name, kind, depth: above ? above.depth + 1 : 0, isLocal };
    if ("location" in symbol) {
      const { range } = symbol.location;
      return { ...common, range, nameLine: range.start.line, parent: symbol.containerName };
    }
    const own = { ...common, range: symbol.range, nameLine: symbol.selectionRange.start.line, parent: above?.name };
    return [own, ...outlineOf(symbol.children ?? [], own)];
  });
}

/** Where `symbol`, such as `total` or `Cart.total`, is written, the likeliest first: near the line, or at its declaration. */
export function positionsOf(symbol: string, lines: string[], outline: Outlined[], line?: number) {
  const [name = symbol, parent] = symbol
    .replace(/\(.*/s, "")
    .trim()
    .split(/\.|::|->/)
    .filter(Boolean)
    .reverse();
  const word = new RegExp(`(?<![\\p{ID_Continue}$])${escapeRegExp(name)}(?![\\p{ID_Continue}$])`, "gu");
  const declared = outline.filter((each) => each.name === name && (!parent || each.parent === parent));
  const ranks = new Map(declared.map(({ nameLine, isLocal }) => [nameLine, isLocal ? 1 : 0]));
  function rank({ line: at, character }: Position): number {
    const qualified =
      parent &&
      lines[at]!.slice(0, character)
        .replace(/(\??\.|::|->)$/, "")
        .endsWith(parent);
    if (line) return Math.abs(at + 1 - line) + (qualified ? 0 : 0.5);
    return ranks.get(at) ?? (qualified ? 2 : 3);
  }
  const positions = lines
    .flatMap((text, at) => [...text.matchAll(word)].map(({ index }): Position => ({ line: at, character: index })))
    .map((position) => ({ position, rank: rank(position) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ position }) => position);
  return { positions, declaredAt: [...ranks.keys()].map((at) => at + 1) };
}
