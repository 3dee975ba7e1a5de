// The files that a discarding git command would cost.
import { count, shellQuote } from "../../base/text.ts";
import type { Exec } from "../../plugin/services.ts";
import type { Part } from "./programs/index.ts";
import { isKnown } from "./shell/invocation.ts";

const MOST_NAMED = 12;
const MOST_BYTES = 1_000_000;
const PATIENCE_MS = 5000;

/** A sentence, or nothing where git cannot tell. git runs in the sandbox, since a repository's config can start programs. */
export async function filesAtRisk(
  { discards, repository }: Part,
  exec: Pick<Exec, "run">,
): Promise<string | undefined> {
  if (!discards || !repository || !isKnown(repository.folder)) return undefined;
  const { paths, untracked, ignored } = discards;
  // The first word of `git checkout main a.ts` is no path, and matches nothing.
  const pathspec = paths.every(isKnown) ? paths : [];
  const flags = [untracked ? "-unormal" : "-uno", ...(ignored ? ["--ignored"] : []), "--", ...pathspec];
  const git = "git --no-optional-locks -c core.fsmonitor=false status --porcelain --no-renames -z";
  const chunks: Buffer[] = [];
  const { exitCode } = await exec.run({
    command: `set -o pipefail; ${git} ${flags.map(shellQuote).join(" ")} 2>/dev/null | head -c ${MOST_BYTES}`,
    cwd: repository.folder,
    signal: AbortSignal.timeout(PATIENCE_MS),
    onOutput: (chunk) => chunks.push(Buffer.from(chunk)),
  });
  const entries = Buffer.concat(chunks).toString().split("\0").slice(0, -1);
  const files = entries.filter((entry) => /^[?!]/.test(entry) === Boolean(untracked)).map((entry) => entry.slice(3));
  if (files.length === 0) return exitCode === 0 ? "Nothing is at risk just now." : undefined;
  const more = files.length > MOST_NAMED ? ` and ${count(files.length - MOST_NAMED, "other file")}` : "";
  return `At risk: ${files.slice(0, MOST_NAMED).join(", ")}${more}.`;
}
