// A change is planned in memory first, so that a call which fails in any part has touched nothing.
import { accessSync, constants, fstatSync, readFileSync, statSync } from "node:fs";
import { ifExists, UserError } from "../../../base/errors.ts";
import { formatBytes } from "../../../base/format.ts";
import { withOpen } from "../../../exec/pinned.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import { assertFile, explained, noSuchFile } from "../disk.ts";
import type { Seen } from "../seen.ts";
import { isBinary } from "../text.ts";

const MOST_BYTES = 64 * 2 ** 20;

export interface Change {
  /** As the model wrote it. */
  name: string;
  path: string;
  /** Undefined where there is no file. */
  before?: Buffer;
  /** A planner sets this. */
  after?: Buffer;
  /** For a file that is made, or put back. */
  mode?: number;
  /** The model has seen all that the file held, or wrote all that it holds. */
  known: boolean;
}

export interface Plan {
  api: PluginApi;
  changes: Map<string, Change>;
  /** The change to a file, which starts as none. */
  open(name: string): Change;
  /** The file's bytes as the plan has them so far. Throws where there is no file. */
  bytesOf(change: Change): Buffer;
  /** Throws unless the model has seen all that replacing the file would erase. */
  assertSeen(change: Change): void;
}

/** Fills in a plan, and gives the words for the model once it is carried out. */
export type Planner<Args> = (plan: Plan, args: Args) => string;

export function startPlan(api: PluginApi, seen: Seen, pathOf: (name: string) => string): Plan {
  const changes = new Map<string, Change>();
  return {
    api,
    changes,
    open(name) {
      const path = pathOf(name);
      if (!changes.has(path)) {
        const { before, mode } = load(name, path);
        changes.set(path, { name, path, before, after: before, mode, known: !before || !seen.gap(path, before) });
      }
      return changes.get(path)!;
    },
    bytesOf({ name, path, after }) {
      if (!after) throw noSuchFile(api, name, path);
      return after;
    },
    assertSeen({ name, path, before, known }) {
      if (known || !before) return;
      if (isBinary(before)) throw new UserError(`${name} is a binary file. Remove it first if it is to go.`);
      throw new UserError(`Not written: ${name} ${seen.gap(path, before)}. Read all of it first, or use edit.`);
    },
  };
}

function load(name: string, path: string): Pick<Change, "before" | "mode"> {
  if (name.endsWith("/")) throw new UserError(`${name} names a folder. Give the path of a file.`);
  try {
    const stats = ifExists(() => statSync(path));
    if (!stats) return {};
    assertFile(name, stats);
    if (stats.size > MOST_BYTES)
      throw new UserError(`${name} is over ${formatBytes(MOST_BYTES)}. Change it with a command such as sed.`);
    // A rename would replace a read-only file, and root may write to any.
    if ((stats.mode & 0o222) === 0) throw new UserError(`${name} is read-only. Ask before you change its mode.`);
    accessSync(path, constants.W_OK);
    return withOpen(path, (file) => {
      assertFile(name, fstatSync(file));
      return { before: readFileSync(file), mode: stats.mode & 0o777 };
    });
  } catch (error) {
    throw explained(error, "change", name);
  }
}
