import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { UserError } from "../../../base/errors.ts";
import { withFolder } from "../../../exec/pinned.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import type { Range } from "./page.ts";

const PAGE_ENTRIES = 500;

export function listFolder(api: PluginApi, folder: string, { first, limit = PAGE_ENTRIES, bytes }: Range): string {
  const names = withFolder(folder, (pinned) => readdirSync(pinned, { withFileTypes: true }))
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .sort();
  if (names.length === 0) return "[The folder is empty.]";
  if (first > names.length) throw new UserError(`The folder's entries end at ${names.length}.`);
  const listed = names.slice(first - 1, first - 1 + limit).filter((name) => (bytes -= name.length + 1) >= 0);
  const last = first + listed.length - 1;
  const page = listed.filter((name) => api.exec.boundary.accessTo(resolve(folder, name)) !== "hidden");
  if (last < names.length) page.push(`[Entries ${first}-${last} of ${names.length}. Next: offset=${last + 1}.]`);
  return page.join("\n");
}
