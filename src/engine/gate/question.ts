// The approval, as people see it.
import { count, oneLine, shellQuote } from "../../base/text.ts";
import type { Exec, PermitRequest } from "../../plugin/services.ts";
import type { Approval } from "../../protocol/names.ts";
import type { Question } from "../../protocol/questions.ts";
import type { View } from "../../protocol/views.ts";
import type { Part } from "./programs/index.ts";
import { FAMILIES } from "./rules/syntax.ts";
import { isKnown } from "./shell/invocation.ts";

const MOST_NAMED = 12;
const MOST_BYTES = 1_000_000;
const PATIENCE_MS = 5000;

/** The rules that each "always" would save. Without any, it is not offered. */
export interface Offer {
  allow: string[];
  deny: string[];
  /** A plain yes holds for the rest of the session, as it does for a host. */
  lasting: boolean;
}

function described(rule: string): string {
  const family = /^Family\((.*)\)$/.exec(rule)?.[1] as keyof typeof FAMILIES | undefined;
  if (family) return `${rule}: ${FAMILIES[family]}`;
  return rule.startsWith("Exact(") ? `${rule}: only this very command` : rule;
}

async function viewOf({ preview, effects }: PermitRequest): Promise<View | undefined> {
  // A call that cannot be previewed will fail in its own words once it is allowed.
  const view = await Promise.resolve()
    .then(preview)
    .catch(() => undefined);
  const run = effects.find((effect) => effect.kind === "run");
  return view ?? (run && { type: "terminal", command: run.command, output: "" });
}

export async function questionFor(request: PermitRequest, reason: string, offer: Offer): Promise<Question> {
  const choice = (id: Approval, label: string, rules?: string[]) =>
    rules?.length === 0 ? [] : [{ id, label, detail: rules?.map(described).join(", ") }];
  return {
    kind: "approval",
    title: oneLine(`${request.tool} ${request.target}`),
    reason,
    view: await viewOf(request),
    choices: [
      ...(offer.lasting ? choice("allow", "Allow for this session", offer.allow) : choice("allow", "Allow once")),
      ...choice("always_allow", "Always allow in this project", offer.allow),
      ...choice("deny", "Deny"),
      ...choice("always_deny", "Always deny in this project", offer.deny),
    ],
    freeText: true,
  };
}

/** What a discarding command would cost, if git can tell. git runs in the sandbox, since a repository's config can start programs. */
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
