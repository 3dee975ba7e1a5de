// The `lsp` tool. The model names a symbol, and its position is found here.
import { relative } from "node:path";
import type * as Lsp from "vscode-languageserver-protocol";
import { UserError } from "../../base/errors.ts";
import { isWithin, locate, realPath } from "../../base/files.ts";
import { firstFew, head, oneLine } from "../../base/text.ts";
import { within } from "../../base/wait.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { QueryArgs } from "./attach.ts";
import { uriOf } from "./connection.ts";
import type { Pool } from "./pool.ts";
import { pathOf } from "./server.ts";
import { linesOf, type Outlined, outlineOf, positionsOf, SYMBOL_KINDS } from "./symbols.ts";

const MOST_WAIT_MS = 60_000;
const MOST_LINES = 200;
const MOST_TRIES = 20;
const MOST_HOVER = 4000;
const INLINE_PICTURE = /!\[[^\]\n]*\]\(data:[^)]*\)/g;

type Places = Lsp.Location | (Lsp.Location | Lsp.LocationLink)[] | null;

export async function query(api: PluginApi, pool: Pool, args: QueryArgs, signal: AbortSignal): Promise<string> {
  const { op, file_path, symbol, line } = args;
  const path = locate(file_path, api.places);
  const spec = pool.specFor(path);
  if (!spec) throw new UserError(`No language server is set up for ${file_path}. Use grep.`);
  const text = pool.textOf(path);
  if (text === undefined) throw new UserError(`${file_path} is missing, unreadable or over 2 MB.`);
  if (!symbol && op !== "symbols") throw new UserError(`${op} needs a symbol.`);
  const server = await pool.serverOf(spec, signal);
  const prepared = server.prepare(path).then(() => true);
  if (!(await within(MOST_WAIT_MS, prepared, signal)))
    throw new UserError(`The ${spec.name} language server is still loading or checking. Use grep for now.`);
  const ask = <Result>(what: string, more?: object) =>
    server.request<Result>(`textDocument/${what}`, { textDocument: { uri: uriOf(path) }, ...more });
  const outline = async () => outlineOf(await ask("documentSymbol"));

  const sources = new Map<string, string[]>();
  /** `path:line: text`, or nothing for a file that the model may not read. */
  function describe(place: Lsp.Location | Lsp.LocationLink, label?: string): string[] {
    const [uri, range] = "uri" in place ? [place.uri, place.range] : [place.targetUri, place.targetSelectionRange];
    const given = pathOf(uri);
    const file = given && realPath(given);
    if (!file || !api.gate.mayRead(file)) return [];
    if (!label && !sources.has(file)) sources.set(file, linesOf(pool.textOf(file)));
    const shown = isWithin(file, api.places.workspace) ? relative(api.places.workspace, file) : file;
    return [`${shown}:${range.start.line + 1}: ${label ?? oneLine(sources.get(file)![range.start.line] ?? "", 200)}`];
  }
  const placesIn = (answer: Places) => [answer ?? []].flat();

  async function answerAt(position: Lsp.Position): Promise<string> {
    if (op !== "hover") {
      const found = placesIn(await ask<Places>(op, { position, context: { includeDeclaration: true } }));
      return firstFew([...new Set(found.flatMap((place) => describe(place)))], MOST_LINES).join("\n");
    }
    // A hover quotes the declaration, so it is held back with the file that has it.
    const declared = placesIn(await ask<Places>("definition", { position }).catch(() => null));
    const uris = declared.map((place) => pathOf("uri" in place ? place.uri : place.targetUri));
    if (uris.some((file) => file && !api.gate.mayRead(realPath(file)))) return "";
    const contents = [(await ask<Lsp.Hover | null>(op, { position }))?.contents ?? []].flat();
    const said = contents.map((each) => (typeof each === "string" ? each : each.value)).join("\n");
    return head(said.replace(INLINE_PICTURE, ""), MOST_HOVER).trim();
  }

  if (!symbol) {
    const entry = ({ depth, kind, name, range: { start, end } }: Outlined) =>
      `${"  ".repeat(depth)}${SYMBOL_KINDS[kind - 1] ?? ""} ${oneLine(name)} ${start.line + 1}-${end.line + 1}`;
    return (
      firstFew((await outline()).filter(({ isLocal }) => !isLocal).map(entry), MOST_LINES).join("\n") || "No symbols."
    );
  }
  if (op === "symbols") {
    const found = (await server.request<Lsp.SymbolInformation[] | null>("workspace/symbol", { query: symbol })) ?? [];
    const lines = found.flatMap(({ location, kind, name }) => describe(location, `${SYMBOL_KINDS[kind - 1]} ${name}`));
    return firstFew(lines, MOST_LINES).join("\n") || "No symbols.";
  }

  const { positions, declaredAt } = positionsOf(symbol, linesOf(text), await outline().catch(() => []), line);
  if (positions.length === 0) throw new UserError(`${symbol} is not written in ${file_path}.`);
  // The first may be in a comment or a string, where the server has nothing to say.
  for (const position of positions.slice(0, MOST_TRIES)) {
    const answer = await answerAt(position);
    const others = line ? [] : declaredAt.filter((each) => each !== position.line + 1);
    const also = others.length > 0 ? ` (others of that name: line ${others.slice(0, 10).join(", ")})` : "";
    if (answer) return `${symbol} at line ${position.line + 1}${also}:\n${answer}`;
  }
  return `No ${op} found for ${symbol}.`;
}
