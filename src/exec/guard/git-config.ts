// Which git settings run something, and a config file without the changes to them. Git itself does the parsing.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asText, namesIn, openGit } from "../../base/git.ts";

/** Sections that are there to name programs, to read more config, or to open the way for either. */
const RISKY_SECTION =
  /^(include|includeif|filter|credential|pager|hook|protocol|url|difftool|mergetool|guitool|browser|man|instaweb|sendemail|imap|uploadpack|safe)\.|^lfs\.(customtransfer|extension)\./;
const RISKY_NAME =
  /(cmd|command|program|editor|pager|browser|viewer|helper|hook|driver|textconv|askpass|proxy|tool|path|exec|external|filter|fsmonitor|uploadpack|receivepack|vcs|templatedir|agent)$/;
/** A shell escape, or a remote helper. */
const RISKY_VALUE = /^\s*!|^[\w+.-]+::/;
const HARMLESS = /^(branch|http|remote|credential)\.(.*\.)?(description|useragent|partialclonefilter|usehttppath)$/;

/** `key` is as `git config --list` prints it. `mayWorkIn` says whether a checkout may write to a folder. */
export function runsSomething(key: string, value: string, mayWorkIn: (folder: string) => boolean): boolean {
  if (key === "core.worktree") return !mayWorkIn(value);
  // With arguments, git's own commands run others, as `rebase -x` does.
  if (key.startsWith("alias.")) return !/^\w[\w-]*$/.test(value);
  return !HARMLESS.test(key) && (RISKY_SECTION.test(key) || RISKY_NAME.test(key) || RISKY_VALUE.test(value));
}

export interface Cleaning {
  git: string;
  /** A folder that commands cannot write. */
  scratch: string;
  mayWorkIn(folder: string): boolean;
}

/** `now`, with each setting that would run something as it was `before`. Rejects if git cannot read it. */
export async function withoutPlanted(before: Buffer, now: Buffer, { git, scratch, mayWorkIn }: Cleaning) {
  const folder = mkdtempSync(join(scratch, "config-"));
  const file = join(folder, "config");
  const run = openGit(git, { GIT_CONFIG_NOSYSTEM: "1" });
  const config = (...args: string[]) =>
    run(["config", "--file", file, ...args], { cwd: folder, env: { GIT_DIR: folder } });

  async function entriesOf(bytes: Buffer): Promise<Map<string, string[]>> {
    writeFileSync(file, bytes);
    const entries = new Map<string, string[]>();
    for (const entry of namesIn(asText(await config("--no-includes", "--list", "-z")))) {
      const [key, ...lines] = entry.split("\n") as [string, ...string[]];
      if (!entries.has(key)) entries.set(key, []);
      entries.get(key)!.push(lines.length > 0 ? lines.join("\n") : "true");
    }
    return entries;
  }

  try {
    const old = await entriesOf(before).catch(() => new Map<string, string[]>());
    const keys = [...(await entriesOf(now))]
      .filter(
        ([key, values]) =>
          values.some((value) => runsSomething(key, value, mayWorkIn)) &&
          values.join("\0") !== old.get(key)?.join("\0"),
      )
      .map(([key]) => key);
    if (keys.length > 50) throw new Error("Too many to put back one by one.");
    for (const key of keys) {
      await config("--unset-all", "--", key);
      for (const value of old.get(key) ?? []) await config("--add", "--", key, value);
    }
    return { keys, bytes: readFileSync(file) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
