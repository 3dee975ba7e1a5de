// Finds keys in the text of a TOML file.
import { type AST, getStaticTOMLValue, parseTOML } from "toml-eslint-parser";

interface Found {
  path: string[];
  node: AST.TOMLKeyValue | AST.TOMLTable;
}

function* walk(nodes: (AST.TOMLKeyValue | AST.TOMLTable)[], parent: string[] = []): Generator<Found> {
  for (const node of nodes) {
    const path = [...parent, ...getStaticTOMLValue(node.key)];
    yield { path, node };
    if (node.type === "TOMLTable") yield* walk(node.body, path);
    else if (node.value.type === "TOMLInlineTable") yield* walk(node.value.body, path);
  }
}

const startsWith = (path: string[], start: string[]) => start.every((key, index) => path[index] === key);

/** The line that sets `path`, or else the nearest thing that holds it. */
export function lineOf(text: string, path: string[]): number {
  const all = [...walk(parseTOML(text, { tomlVersion: "1.1" }).body[0].body)];
  const found = all.find((each) => startsWith(each.path, path)) ?? all.findLast((each) => startsWith(path, each.path));
  return found?.node.loc.start.line ?? 1;
}
