import { readdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../base/errors.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import { withFolder } from "../disk.ts";
import type { Range } from "./page.ts";

const PAGE_ENTRIES = 500;

export function listFolder(api: PluginApi, folder: string, { first, limit = PAGE_ENTRIES, bytes }: Range): string {
  const names = withFolder(folder, (pinned) => readdirSync(pinned, { withFileTypes: true }))
    .filter((entry) => api.exec.boundary.accessTo(join(folder, entry.name)) !== "hidden")
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .sort();
  if (names.length === 0) return "[The folder is empty.]";
  if (first > names.length) throw new UserError(`The folder's entries end at ${names.length}.`);
  const page = names.slice(first - 1, first - 1 + limit).filter((name) => (bytes -= name.length + 1) >= 0);
  const last = first + page.length - 1;
  if (last < names.length) page.push(`[Entries ${first}-${last} of ${names.length}. Next: offset=${last + 1}.]`);
  return page.join("\n");
}
