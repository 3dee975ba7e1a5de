// The boundary as bubblewrap's mounts.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { isWithin } from "../../base/files.ts";
import type { Env } from "../../plugin/services.ts";
import { type Access, accessUnder, type Rules } from "../boundary/boundary.ts";
import { entryAt, targetOf } from "../boundary/look.ts";
import { emptyFileIn } from "../caches.ts";
import { O_PATH } from "../job.ts";
import { openReal } from "../pinned.ts";
import { readProc } from "../processes.ts";
import type { Terms } from "../sandbox.ts";

export interface Mount {
  path: string;
  access: Access;
  isFolder: boolean;
  /** Differs once another file stands at the path, which the mount then no longer covers. */
  key: string;
}

const keyOf = (path: string, access: Access, entry = entryAt(path)) => `${access} ${entry?.ino} ${path}`;

/** Deleting a folder unmounts it, so one that is made again, as by a new clone, cannot be written. */
export const hasLostFolder = (mounts: Mount[]): boolean =>
  mounts.some(({ path, access, isFolder, key }) => access === "write" && isFolder && key !== keyOf(path, access));

const ancestors = (path: string): string[] => (path === "/" ? [] : [...ancestors(dirname(path)), dirname(path)]);

/** The table is this long only with dozens of sandboxes. It then takes milliseconds to read, so they share each reading for a moment. */
const SHARED = { fromBytes: 32 * 1024, forMs: 250 };
let lastLook = { at: 0, bytes: 0, paths: [] as (string | undefined)[] };

function boundPaths() {
  if (lastLook.bytes >= SHARED.fromBytes && Math.abs(Date.now() - lastLook.at) < SHARED.forMs) return lastLook.paths;
  const table = readProc("/proc/net/unix");
  // Listening sockets, and those for datagrams. Nearly all rows are of sockets without a name.
  const rows = table.split("\n").filter((row) => row.includes(" /"));
  const paths = rows.map((row) => /^\S+ \S+ \S+ (?:00010000 \S+|\S+ 0002) \S+ +\d+ (\/.*)/.exec(row)?.[1]);
  lastLook = { at: Date.now(), bytes: table.length, paths };
  return paths;
}

/** Root can look into another user's private folder. Commands cannot, and bubblewrap would fail to mount there. */
function isClosedToRoot(folder: string): boolean {
  const entry = process.getuid!() === 0 ? entryAt(folder) : undefined;
  if (!entry || entry.uid === 0) return false;
  return !(entry.mode & (process.getgroups!().includes(entry.gid) ? 0o010 : 0o001));
}

/** Socket files at which other programs listen. A network namespace does not hide those. */
function sockets(env: Env): string[] {
  const named = [env.SSH_AUTH_SOCK, env.DOCKER_HOST?.replace("unix://", ""), env.TMUX?.split(",")[0]];
  return [...new Set([...boundPaths(), ...named])]
    .flatMap((path) => (path && !isWithin(path, "/run") && targetOf(path)) || [])
    .filter((path) => !isWithin(path, "/dev") && entryAt(path)?.isSocket() && !ancestors(path).some(isClosedToRoot));
}

/** In the order of mounting. */
export function planMounts({ layout, env }: Terms): Mount[] {
  for (const folder of layout.hooks) {
    if (!entryAt(folder) && entryAt(`${dirname(folder)}/objects`)) attempt(() => mkdirSync(folder));
  }
  const mounts = new Map<string, Mount>();
  const mounted: Rules = new Map([["/", layout.rules.get("/")!]]);
  function add(path: string, access: Access): void {
    const entry = entryAt(path);
    if (entry) mounts.set(path, { path, access, isFolder: entry.isDirectory(), key: keyOf(path, access, entry) });
    mounted.set(path, access);
  }

  for (const [path, access] of [...layout.rules]
    .filter(([path]) => targetOf(path) === path)
    .sort(([a], [b]) => a.length - b.length)) {
    const around = accessUnder(mounted, path);
    if (path === "/" || (access === around && access !== "write")) continue;
    // A mount point cannot be renamed, so no command can move a protected path away and make its own.
    for (const folder of ancestors(path)) {
      if (!mounted.has(folder) && accessUnder(mounted, folder) === "write") add(folder, "write");
    }
    add(path, access);
  }
  for (const path of sockets(env)) if (accessUnder(mounted, path) !== "hidden") add(path, "hidden");
  return [...mounts.values()].sort((a, b) => a.path.length - b.path.length);
}

/** Some version managers, and NixOS, put links in /run on the PATH. */
function pathInRun(searchPath = ""): string[] {
  const kept = new Map<string, string[]>();
  for (const folder of searchPath.split(":").filter((entry) => entry.startsWith("/run/") && targetOf(entry))) {
    const link = [...ancestors(folder), folder].find((path) => entryAt(path)?.isSymbolicLink());
    kept.set(link ?? folder, link ? ["--symlink", targetOf(link)!, link] : ["--ro-bind", folder, folder]);
  }
  return [...kept.values()].flat();
}

/** `pass` hands a descriptor to bubblewrap, and gives its number there. */
export function mountArguments(mounts: Mount[], { layout, env }: Terms, pass: (fd: number) => number): string[] {
  const root = layout.rules.get("/") === "write" ? "--bind" : "--ro-bind";
  const args = [root, "/", "/", "--dev", "/dev", "--proc", "/proc"];
  const emptied: string[] = [];
  for (const { path, access, isFolder } of mounts) {
    if (access !== "hidden") {
      // Mounting by descriptor leaves no moment in which a link could take a checked path's place.
      args.push(access === "write" ? "--bind-fd" : "--ro-bind-fd", String(pass(openReal(path, O_PATH))), path);
    } else if (isFolder) {
      args.push("--tmpfs", path, ...(path === "/run" ? pathInRun(env.PATH) : []));
      emptied.push("--remount-ro", path);
    } else {
      args.push("--ro-bind", emptyFileIn(layout.caches), path);
    }
  }
  return [...args, ...emptied];
}
