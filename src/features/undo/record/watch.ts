// Which entries may have changed, without looking at each: by inotify, and by `find` on other cores.
import { type FSWatcher, statfsSync, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { attempt } from "../../../base/attempt.ts";
import { codeOf } from "../../../base/errors.ts";
import { onDisk, toRaw } from "../store/paths.ts";
import { inParts, type Run } from "../store/programs.ts";

/** ext, XFS, Btrfs, ZFS, F2FS, bcachefs, tmpfs and overlays. Others, such as NFS, do not report every change. */
const LOCAL = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0xca451a4e, 0x01021994, 0x794c7630];
/** The user's editor needs watches too, from the same allowance. */
const MOST_WATCHES = 20_000;
/** The kernel drops events past 16,384, and libuv does not say so. A flood is the only sign. */
const FLOOD = 4096;

/** All watchers in the process share one queue. */
let eventsHeard = 0;

export type Suspects = Map<string, Set<string> | undefined>;
export type Watcher = ReturnType<typeof createWatcher>;

/** Whether its changes are all reported, and dated by this machine's clock. */
export const isLocal = (folder: string): boolean =>
  process.platform === "linux" && attempt(() => LOCAL.includes(statfsSync(onDisk(folder)).type)) === true;

/** A program's argument must be UTF-8. */
export const suitsFind = (folder: string): boolean => toRaw(onDisk(folder).toString()) === folder;

/** Runs GNU `find` on the folders, part by part. A part on which it fails has no output. */
export const findIn = (run: Run, folders: string[], args: string[], take: (part: string[], output?: string) => void) =>
  inParts(folders, 100, async (part) => {
    const { ok, output } = await run("find", [...part.map((folder) => onDisk(folder).toString()), ...args]);
    take(part, ok ? output.toString("latin1") : undefined);
  });

/** The files directly in these folders that have changed since `time`. Where `find` fails, any may have. */
export async function changedSince(run: Run, time: number, folders: string[]): Promise<Suspects> {
  const suspects: Suspects = new Map();
  const test = `-mindepth 1 -maxdepth 1 ! -type d -newerct @${(time / 1000).toFixed(3)} -print0`.split(" ");
  await findIn(run, folders, test, (part, output) => {
    if (output === undefined) return part.forEach((folder) => suspects.set(folder, undefined));
    for (const path of output.split("\0").slice(0, -1))
      suspects.set(dirname(path), (suspects.get(dirname(path)) ?? new Set<string>()).add(basename(path)));
  });
  return suspects;
}

let resumedAt = 0;

/** Long work gives way every millisecond, so that a reply or a key press never waits on it. */
export const isDue = (): boolean => Date.now() !== resumedAt;

export async function nextTurnOfLoop(): Promise<void> {
  await new Promise((resume) => setImmediate(resume));
  resumedAt = Date.now();
}

/** Events are queued before the writer's call returns, so once they are read, nothing that was done before is missing. */
export function createWatcher(wanted: boolean) {
  const watches = new Map<string, FSWatcher>();
  let working = wanted && process.platform === "linux";
  let suspects = new Map<string, Set<string>>();
  let heardBefore = eventsHeard;

  function close(): void {
    working = false;
    for (const each of watches.values()) each.close();
    watches.clear();
  }

  function remove(folder: string): void {
    watches.get(folder)?.close();
    watches.delete(folder);
  }

  function add(folder: string): void {
    if (!working || watches.has(folder)) return;
    try {
      if (watches.size >= MOST_WATCHES) return close();
      const added = watch(onDisk(folder), { persistent: false, encoding: "latin1" }, (_event, name) => {
        eventsHeard++;
        if (name) suspects.set(folder, (suspects.get(folder) ?? new Set<string>()).add(name));
      });
      watches.set(folder, added.on("error", close));
    } catch (error) {
      if (codeOf(error) !== "ENOENT") close();
    }
  }

  /** The names that have stirred in each folder since the last call, or `undefined` where any may have. */
  async function take(): Promise<Suspects | undefined> {
    // Between two turns of the loop lies a whole poll for events.
    await nextTurnOfLoop();
    await nextTurnOfLoop();
    const taken = working && eventsHeard - heardBefore < FLOOD ? suspects : undefined;
    suspects = new Map();
    heardBefore = eventsHeard;
    return taken;
  }

  return { add, remove, take, close };
}
