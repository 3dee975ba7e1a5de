// Completing a path from a few of its letters.
import { readdir } from "node:fs/promises";
import { steadyNow } from "../base/clock.ts";
import { absolute } from "../base/files.ts";
import { listFiles } from "../base/listing.ts";
import type { Places } from "../plugin/services.ts";

const MOST_MATCHES = 50;
const FRESH_MS = 5000;

interface Path {
  path: string;
  lower: string;
  /** Where its own name starts. */
  nameAt: number;
}

const indexes = new Map<string, { paths: Promise<Path[]>; at: number }>();

function toPath(path: string): Path {
  const lower = path.toLowerCase();
  return { path, lower, nameAt: lower.lastIndexOf("/", lower.length - 2) + 1 };
}

/** Every file that is not ignored, and the folders that hold them. */
async function listWorkspace(cwd: string): Promise<Path[]> {
  const files = await listFiles(cwd, "--hidden", "--glob=!.git");
  const folders = new Set<string>();
  for (const file of files) {
    for (let end = file.lastIndexOf("/"); end > 0; end = file.lastIndexOf("/", end - 1))
      if (folders.size === folders.add(file.slice(0, end + 1)).size) break;
  }
  return [...files, ...folders].map(toPath);
}

/** An old index serves while the next is made. */
function indexOf(workspace: string): Promise<Path[]> {
  const index = indexes.get(workspace) ?? { paths: listWorkspace(workspace), at: steadyNow() };
  indexes.set(workspace, index);
  if (steadyNow() - index.at > FRESH_MS) {
    index.at = steadyNow();
    const next = listWorkspace(workspace);
    void next.then(() => (index.paths = next)).catch(() => {});
  }
  return index.paths;
}

function holdsInOrder(text: string, letters: string, from: number): boolean {
  for (let index = 0; index < letters.length; index++) {
    from = text.indexOf(letters[index]!, from) + 1;
    if (from === 0) return false;
  }
  return true;
}

/** Lower is better. */
function closeness({ lower, nameAt }: Path, wanted: string): number | undefined {
  if (!holdsInOrder(lower, wanted, 0)) return undefined;
  if (lower.startsWith(wanted, nameAt)) return 0;
  if (lower.includes(wanted, nameAt)) return 1;
  if (lower.includes(wanted)) return 2;
  return holdsInOrder(lower, wanted, nameAt) ? 3 : 4;
}

/** The closest matches and, among equals, the shortest. Only those that can still be among them are sorted. */
function bestMatches(paths: Path[], wanted: string): string[] {
  let best: { path: string; rank: number }[] = [];
  let worst = Infinity;
  const narrow = () =>
    (best = best.sort((a, b) => a.rank - b.rank || (a.path < b.path ? -1 : 1)).slice(0, MOST_MATCHES));
  for (const each of paths) {
    const rank = (closeness(each, wanted) ?? Infinity) * 10_000 + each.path.length;
    if (rank < worst && best.push({ path: each.path, rank }) > 4 * MOST_MATCHES) worst = narrow().at(-1)!.rank;
  }
  return narrow().map(({ path }) => path);
}

/** What the typed folder itself holds. This reaches ignored files, and those outside the workspace. */
async function inTypedFolder(places: Places, query: string): Promise<string[]> {
  const folder = query.slice(0, query.lastIndexOf("/") + 1);
  const start = query.slice(folder.length).toLowerCase();
  const entries = await readdir(absolute(folder, places), { withFileTypes: true }).catch(() => []);
  return entries
    .filter(({ name }) => name.toLowerCase().startsWith(start) && name !== ".git" && (start || !name.startsWith(".")))
    .map((entry) => folder + entry.name + (entry.isDirectory() ? "/" : ""))
    .sort();
}

export async function completePath(places: Places, query: string): Promise<string[]> {
  const nearby = await inTypedFolder(places, query);
  if (/^(~|\.\.?)?\//.test(query)) return nearby.slice(0, MOST_MATCHES);
  // A bare @ starts the listing, so that it is ready by the first letter.
  const index = indexOf(places.workspace).catch(() => []);
  const browsing = query === "" || (query.endsWith("/") && nearby.length > 0);
  const matches = browsing ? [] : bestMatches(await index, query.toLowerCase());
  return [...new Set([...nearby, ...matches])].slice(0, MOST_MATCHES);
}
