// What a server offers. It is cached, so that no request has to wait for a server to start.
import { join } from "node:path";
import type { Prompt } from "@modelcontextprotocol/client";
import { attempt } from "../../base/attempt.ts";
import { readText, writeAtomically } from "../../base/files.ts";
import { shortHash } from "../../base/ids.ts";
import { parseJson } from "../../base/json.ts";
import type { Declared } from "../../config/mcp.ts";
import type { PluginApi } from "../../plugin/plugin.ts";

export const VERSION = 1;

export interface Entry {
  /** As the model knows it. */
  name: string;
  /** As the server knows it. The tool that reads resources is ours, and has none. */
  original?: string;
  description: string;
  input: object;
  readOnly: boolean;
  /** A provider would refuse its schema in the list of tools. */
  searchOnly?: boolean;
}

export interface Catalogue {
  version: number;
  at: number;
  instructions: string;
  tools: Entry[];
  prompts: Prompt[];
  warnings: string[];
}

/** Text that every wire takes in a tool's name. It changes only when `text` does. */
export function safeName(text: string, limit = 64, hashed = ""): string {
  const safe = text.replace(/[^\w-]/g, "_");
  return safe.length > limit || hashed ? `${safe.slice(0, limit - 9)}_${shortHash(hashed || text)}` : safe;
}

/** Two underscores end a server's name, or a rule for one server would cover another. */
export function prefixOf(server: string): string {
  const words = server.split(/[^a-z\d-]+/i).filter(Boolean);
  const safe = safeName(words.join("_"), 40, /[^\0-\x7f]/.test(server) || !words[0] ? `[${server}]` : "");
  return `mcp__${safe.replace(/^_|(?<=_)_/g, "")}__`;
}

export function cacheOf({ places, secrets }: PluginApi, { name, value, scope }: Declared) {
  const identity = JSON.stringify([
    name,
    value,
    scope === "user" || scope === "plugin" || (places.origin ?? places.workspace),
  ]);
  const file = join(places.home, "mcp-catalogues", `${safeName(name, 64, identity)}.json`);
  return {
    read(): Catalogue | undefined {
      const cached = attempt(() => parseJson(readText(file) ?? "") as Catalogue | undefined);
      return cached?.version === VERSION ? cached : undefined;
    },
    write: (catalogue: Catalogue) =>
      attempt(() => writeAtomically(file, secrets.mask(JSON.stringify(catalogue)), 0o600)),
  };
}
