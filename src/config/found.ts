// Finds enabled plugins, hooks and servers. With none, it costs a few failed stats and loads nothing more.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { isWithin } from "../base/files.ts";
import type { Declaration, EnabledPlugin, Found } from "../plugin/found.ts";
import type { Places } from "../plugin/services.ts";
import type { SettingsLayer } from "../plugin/settings.ts";
import type { Want } from "./trust.ts";

export type DeclaringFile = Pick<Declaration, "kind" | "source" | "scope" | "plugin">;

/** What was found, and what each of the project's own declarations needs trust for. */
export interface Survey {
  found: Found;
  wants: Map<Declaration, Want>;
}

/** What a folder agent's definition adds to a session. */
export interface Outfit extends Pick<Found, "skills"> {
  source: string;
  settings: SettingsLayer;
  plugins: Pick<EnabledPlugin, "name" | "root">[];
  servers: Declaration[];
}

export const nothingFound = (): Survey => ({ found: { plugins: [], declarations: [], faults: [] }, wants: new Map() });

export const pluginsFile = ({ home }: Places): string => join(home, "plugins.json");

/** Where a plugin keeps one kind of part: the usual folder and those that its manifest adds. They may be files, or missing. */
export function pluginPaths({ root, manifest }: EnabledPlugin, part: string, usual = part): string[] {
  const named = [usual, manifest[part]].flat().filter((path) => typeof path === "string");
  return [...new Set(named.map((path) => resolve(root, path)))].filter((path) => isWithin(path, root));
}

/** `hookFiles` are those of Claude Code's settings files that exist. */
export async function survey(places: Places, hookFiles: Record<"user" | "project", string[]>): Promise<Survey> {
  const { workspace, userHome, home } = places;
  const ours = join(workspace, ".snaffle");
  const files = (kind: Declaration["kind"], scope: Declaration["scope"], sources: string[]) =>
    sources.filter((source) => existsSync(source)).map((source): DeclaringFile => ({ kind, scope, source }));
  const declaring = [
    ...files("hook", "user", hookFiles.user),
    ...files("hook", "project", hookFiles.project),
    ...files("mcp", "project", workspace === userHome ? [] : [join(workspace, ".codex/config.toml")]),
    ...files("mcp", "project", [join(workspace, ".mcp.json")]),
    ...(ours === home ? [] : (["mcp", "lsp"] as const)).flatMap((kind) =>
      files(kind, "project", [join(ours, `${kind}.json`)]),
    ),
  ];
  if (declaring.length === 0 && !existsSync(pluginsFile(places))) return nothingFound();
  return (await import("./declarations.ts")).readAll(places, declaring);
}
