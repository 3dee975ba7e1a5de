// Where agents' folders are, and what a project's agents need trust for.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../base/attempt.ts";
import { isWithin, readText, realPath } from "../base/files.ts";
import { digest } from "../base/ids.ts";
import type { Want } from "./trust.ts";

export const AGENT_FILE = "AGENT.md";
/** The front matter of a text whose lines end in \n. */
const FRONT_MATTER = /^(\s*---[ \t]*\n)([^]*?)^---[ \t]*$\n?/my;

export const agentsFolderOf = (project: string): string => join(project, ".snaffle/agents");

/** The folders in `root`, whether or not they hold a definition yet. */
export const foldersIn = (root: string): string[] =>
  (attempt(() => readdirSync(root)) ?? []).filter((name) => !name.startsWith(".")).sort();

/** The front matter, and what stands around it. */
export function splitSource(source: string): { opening?: string; header: string; body: string } {
  const text = source.replace(/\r\n?/g, "\n");
  FRONT_MATTER.lastIndex = 0;
  const [all = "", opening, header = ""] = FRONT_MATTER.exec(text) ?? [];
  return { opening, header, body: text.slice(all.length) };
}

export function wantOfAgent(name: string, source: string, servers = ""): Want {
  const asked = `${splitSource(source).header}${servers}`.trim();
  return {
    kind: "run",
    words: `run the agent ${name} in the daemon${asked && `, with ${asked.replace(/\n\s*/g, "; ")}`}`,
    source: `.snaffle/agents/${name}/${AGENT_FILE}`,
    fingerprint: `agent ${name} ${digest(asked)}`,
  };
}

export function wantsOfAgents(project: string): Want[] {
  const read = (path: string) => attempt(() => (isWithin(realPath(path), project) ? readText(path) : undefined));
  return foldersIn(agentsFolderOf(project)).flatMap((name) => {
    const folder = join(agentsFolderOf(project), name);
    if (!existsSync(join(folder, AGENT_FILE))) return [];
    return wantOfAgent(name, read(join(folder, AGENT_FILE)) ?? "", read(join(folder, "mcp.json")));
  });
}
