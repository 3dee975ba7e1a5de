// Runs ripgrep for no longer than its output is wanted.
import { spawn } from "node:child_process";
import { once as event } from "node:events";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin } from "../../base/files.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Scope } from "./scope.ts";

export const TIME_LIMIT_MS = 60_000;

export interface Found {
  path: string;
  /** What follows the path on a line. */
  rest: string;
}

interface Run {
  flags: string[];
  /** The flags ask for lines, not only for paths. */
  givesLines: boolean;
  /** Gives false once it has had enough. */
  take(found: Found): boolean;
  signal: AbortSignal;
}

interface Ended {
  by: "finishing" | "enough" | "time";
  /** Why ripgrep could not search at all. */
  complaint: string;
}

export async function ripgrep(api: PluginApi, scope: Scope, { flags, givesLines, take, signal }: Run): Promise<Ended> {
  const { rgPath } = await import("@vscode/ripgrep");
  const { HOME, XDG_CONFIG_HOME } = api.env;
  const child = spawn(rgPath, [...walking(scope), ...flags, "--", scope.root], {
    cwd: existsSync(`${scope.root}/`) ? scope.root : dirname(scope.root),
    // Enough to find git's global ignore file.
    env: { HOME, XDG_CONFIG_HOME },
    stdio: ["ignore", "pipe", "pipe"],
    signal,
    timeout: TIME_LIMIT_MS,
  });
  let last = { path: "", isCovered: false };
  function offer(record: string): boolean {
    // A binary file that was named outright gets a sentence in place of its lines.
    const [path = "", ...rest] = record.split(record.includes("\0") ? "\0" : /: (?=binary file matches \(found)/);
    if (givesLines && rest.length === 0) return true;
    if (path !== last.path) last = { path, isCovered: isWithin(path, scope.root) && scope.covers(path) };
    return !last.isCovered || take({ path, rest: rest.join("\0") });
  }

  let [pending, complaint, enough] = ["", "", false];
  child.stderr.setEncoding("utf8").on("data", (text: string) => (complaint = (complaint + text).slice(0, 2000)));
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    const records = (pending + text).split(givesLines ? "\n" : "\0");
    pending = records.pop()!;
    if (enough || records.every(offer)) return;
    enough = true;
    child.kill();
  });
  const [code] = await event(child, "close");
  return {
    by: enough ? "enough" : code === null ? "time" : "finishing",
    complaint: code === 2 ? complaint.trim() : "",
  };
}

function walking({ root, names }: Scope): string[] {
  return [
    "--no-config",
    "--no-messages",
    "--no-ignore-messages",
    "--null",
    "--hidden",
    "--glob=!.git",
    // Inside a repository this would also apply the ignore files above it, such as a `*` in the home folder.
    ...(inRepository(root) ? [] : ["--no-require-git"]),
    // As a type, because a glob would override the ignore files.
    ...(names ? [`--type-add=wanted:${names}`, "--type=wanted"] : []),
  ];
}

const inRepository = (path: string): boolean =>
  existsSync(join(path, ".git")) || (path !== "/" && inRepository(dirname(path)));
