// What the user trusts when a project's file names a program: how it is started, and the scripts that it names.
import { readFileSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { attempt } from "../base/attempt.ts";
import { isWithin } from "../base/files.ts";
import { digest } from "../base/ids.ts";
import type { Declaration } from "../plugin/found.ts";
import type { Places } from "../plugin/services.ts";
import { holdsSecret, itemsOf, keyName } from "./layers.ts";
import type { Want } from "./trust.ts";

const HARMLESS = /^(description|statusMessage|disabled|enabled|_?comment|\/\/.*|.*timeout(_sec|_ms)?)$/i;
const SCRIPT = /\.([cm]?[jt]sx?|sh|bash|zsh|fish|py|rb|pl|php|lua|go|jar|awk|jq)$/;
const VERBS = { hook: "run a hook on", mcp: "use the MCP server", lsp: "start the language server" };

export const isScript = (path: string): boolean => SCRIPT.test(path);

/** The content of each script in the workspace that a command line names. */
export function scriptsIn(
  { command, args = [], cwd }: Declaration["value"],
  { workspace }: Pick<Places, "workspace">,
): string[] {
  const words = [command, args].flat().flatMap((text) => {
    const line = String(text).replace(/"?\$\{?(CLAUDE_PROJECT_DIR|PWD|workspaceFolder)(:-[^}]*)?\}?"?(?=\/)/g, "\0");
    return [line, ...line.split(/["']/), ...line.replace(/["']/g, "").split(/[\s;&|()<>=`]+/)];
  });
  return [...new Set(words)].flatMap((word) => {
    const path = word.startsWith("\0") ? workspace + word.slice(1) : resolve(workspace, String(cwd ?? ""), word);
    const stats = isWithin(path, workspace) ? attempt(() => statSync(path, { throwIfNoEntry: false })) : undefined;
    const runs = stats?.isFile() && (stats.mode & 0o111 || isScript(path));
    return runs ? `${relative(workspace, path)} ${attempt(() => digest(readFileSync(path)))}` : [];
  });
}

export function wantToRun({ kind, name, value, source }: Declaration, places: Places): Want {
  const entries = itemsOf(value).filter(({ path }) => !HARMLESS.test(path[0]!));
  const exact = entries.map((entry) => JSON.stringify(entry)).sort();
  const line = [value.command ?? [], value.args ?? [], value.url ?? []].flat().join(" ");
  const rest = entries
    .filter(({ path }) => !["command", "args", "url", "type"].includes(path[0]!))
    .map(({ path, value: given }) => {
      const isKey = holdsSecret(["headers", path.at(-1)!]) && /^(\w+ )?[\w+=.-]{12,}$/.test(String(given));
      return `${keyName(path)} = ${isKey ? "(hidden)" : JSON.stringify(given)}`;
    });
  return {
    kind: "run",
    words: `${VERBS[kind]} ${name}: ${line}${rest.length > 0 ? ` (${rest.join(", ")})` : ""}`,
    source: relative(places.workspace, source),
    fingerprint: `${kind} ${name} ${digest(JSON.stringify([exact, scriptsIn(value, places)]))}`,
  };
}
