// The user's own MCP servers. A project's and a plugin's are among the declarations that are found with the settings.
import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import type { Found } from "../plugin/found.ts";
import type { Places } from "../plugin/services.ts";
import type { Settings } from "../plugin/settings.ts";
import { isTurnedOff, serversIn } from "./declarations.ts";
import { isTable, type Table, valueAt } from "./layers.ts";
import { readTable } from "./sources.ts";

export interface Declared {
  name: string;
  /** As written and unchecked. */
  value: Table;
  source: string;
  /** `local` is the user's own, for one workspace. */
  scope: "plugin" | "user" | "project" | "local" | "run";
  held(): string | undefined;
  /** See `Declaration`. */
  unwatched?: boolean;
}

/** The weakest first. */
const SCOPES = ["plugin", "user", "project", "local", "run"];
const LARGE_BYTES = 256 * 1024;

/** The content of each `--mcp-config`. It is read once, since the agent may be able to write the file. */
export function mcpConfigTexts(given: string[]): Promise<string[]> {
  return Promise.all(
    given.map(async (each) => {
      const inline = each.trimStart().startsWith("{");
      const content = inline ? parseJson(each) : await readTable(resolve(each));
      if (isTable(content)) return JSON.stringify({ mcpServers: Object.fromEntries(serversIn(content, each)) });
      throw new UsageError(`--mcp-config: ${inline ? "This is not valid JSON" : `${each} is missing or empty`}.`);
    }),
  );
}

/**
 * Claude Code's file grows to megabytes, which are slow to parse. It is indented by two spaces,
 * so a member can be cut out by its indentation. Gives `undefined` where the file is laid out otherwise.
 */
function cutFromLarge(file: string, workspace: string): Table | undefined {
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) < LARGE_BYTES) return undefined;
  const bytes = readFileSync(file);
  if (bytes.toString("latin1", 0, 5) !== '{\n  "') return undefined;
  const [top, project]: [Table, Table] = [{}, {}];
  // A search is quick only if its first character is rare.
  for (let at = 0; (at = bytes.indexOf('Servers"', at + 1)) > 0;) {
    const near = bytes.toString("latin1", Math.max(0, at - 32), at + 12);
    const [, indent, key, open] =
      /\n( {2}| {6})"(mcpServers|disabledMcp(?:json)?Servers)": ([{[])[\n}\]]$/.exec(near) ?? [];
    if (!key && /"mcpServers".{4}$/s.test(near)) return undefined;
    if (!key || !near.endsWith("\n")) continue;
    const owner = indent === "  " ? undefined : bytes.lastIndexOf('\n    "', at) + 5;
    const ours = Buffer.from(`${JSON.stringify(workspace)}:`);
    if (owner && !bytes.subarray(owner, owner + ours.length).equals(ours)) continue;
    const closing = `\n${indent}${open === "{" ? "}" : "]"}`;
    const value = parseJson(bytes.toString("utf8", at + 10, bytes.indexOf(closing, at) + closing.length));
    if (!value) return undefined;
    (owner ? project : top)[key] = value;
  }
  return { ...top, projects: { [workspace]: project } };
}

/** Every server, the weakest first, and what is wrong with the files. `files` are the user's, the weakest first. */
export async function declaredServers(
  { places, settings, found }: { places: Places; settings: Settings; found: Found },
  files: string[],
): Promise<{ declared: Declared[]; faults: string[] }> {
  const project = places.origin ?? places.workspace;
  const faults: string[] = [];
  const turnedOff = new Map<unknown, string>();
  const declared = found.declarations
    .filter(({ kind }) => kind === "mcp")
    .map((each): Declared => ({
      ...each,
      name: each.plugin ? `plugin:${each.plugin.name}:${each.name}` : each.name,
      held: () => each.held(),
    }));

  function declare(content: unknown, source: string, scope: Declared["scope"]): void {
    if (!isTable(content)) throw new UsageError(`${source}: This must be a JSON object, in { and }.`);
    for (const [name, value] of serversIn(content, source)) {
      if (!isTable(value)) faults.push(`${source}: ${name} must be an object.`);
      else declared.push({ name, value, source, scope, held: () => undefined });
    }
  }
  const report = (error: unknown) => void faults.push(messageOf(error));

  async function read(file: string): Promise<void> {
    const isClaudes = file === join(places.userHome, ".claude.json");
    const { projects, ...own } = (isClaudes && cutFromLarge(file, project)) || (await readTable(file)) || {};
    const local = (key: string) => valueAt(projects, [project, key]) ?? [];
    declare(isClaudes ? { mcpServers: own.mcpServers } : own, file, "user");
    declare({ mcpServers: valueAt(projects, [project, "mcpServers"]) }, file, "local");
    for (const name of [local("disabledMcpServers"), local("disabledMcpjsonServers")].flat()) turnedOff.set(name, file);
  }
  for (const file of files) await read(file).catch(report);
  for (const text of settings.mcp_config ?? []) {
    try {
      declare(parseJson(text), "--mcp-config", "run");
    } catch (error) {
      report(error);
    }
  }

  for (const each of declared) {
    const { name, value, source, scope } = each;
    const isOurs = scope === "run" || source === join(places.home, "mcp.json");
    const where = isTurnedOff(value) ? source : !isOurs && turnedOff.get(name);
    if (where) each.held = () => `It is turned off in ${where}.`;
  }
  return { declared: declared.sort((a, b) => SCOPES.indexOf(a.scope) - SCOPES.indexOf(b.scope)), faults };
}
