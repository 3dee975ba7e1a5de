// From subjects, rules and the mode to one decision.
import type { Verdict } from "../../plugin/services.ts";
import type { PermissionMode } from "../../protocol/names.ts";
import type { Terrain } from "./paths.ts";
import { type Hook, hooksAt } from "./repository.ts";
import type { ActiveRule } from "./rules/match.ts";
import { isKnown } from "./shell/invocation.ts";
import { digest, type Line, type Subject } from "./subjects.ts";

export interface Decision extends Verdict {
  /** What speaks against the call and no rule covers. */
  open: Subject[];
  /** A rule or a plugin insists on the question, so that no allow rule would spare it. */
  insisted: boolean;
  /** The command is to run outside the sandbox. */
  leaves: boolean;
}

export interface Grounds {
  mode: PermissionMode;
  rules: ActiveRule[];
  objections: Verdict[];
  terrain: Terrain;
  /** The workspace's hooks before the agent's first call. Rules from the settings vouch for these. */
  firstHooks: Hook[];
}

const MOST_REASONS = 3;

export const hookDigest = ({ name, text }: Hook): string => digest(`${name}\0${text}`);

/** What git would run for this line. Looking at a repository runs only its settings and one hook. */
export function hooksOf({ parts }: Line, terrain: Terrain): Hook[] {
  return parts.flatMap(({ call, repository, readOnly }) => {
    if (!repository && (call.name !== "gh" || readOnly)) return [];
    const { folder, remotes } = repository ?? { folder: call.cwd, remotes: [] };
    if (!isKnown(folder + remotes.join("")))
      return { name: "hooks of an unknown repository", text: String(Math.random()) };
    return hooksAt(folder, remotes, terrain).filter(
      ({ name }) => !readOnly || /^(config|reference-transaction)$/.test(name),
    );
  });
}

function changedHook(line: Line, used: ActiveRule[], { terrain, firstHooks }: Grounds): Hook | undefined {
  // Whoever allows every command allows whatever a hook could do.
  if (used.some(({ kind, pattern }) => !pattern && (kind === "command" || kind === "unsandboxed"))) return undefined;
  const hooks = hooksOf(line, terrain);
  if (hooks.length === 0) return undefined;
  const vouched = new Set(used.flatMap((rule) => (rule.saved ? (rule.hooks ?? []) : firstHooks.map(hookDigest))));
  return hooks.find((hook) => !vouched.has(hookDigest(hook)));
}

export function decide(subjects: Subject[], grounds: Grounds): Decision {
  const { mode, rules, objections } = grounds;
  const line = subjects.find((subject) => subject.line?.leaves)?.line;
  const result = (decision: Verdict["decision"], reason: string, open: Subject[] = [], insisted = false): Decision => ({
    decision,
    reason,
    open,
    insisted,
    leaves: line !== undefined,
  });
  const ruleThat = (decision: Verdict["decision"]) =>
    rules.find((rule) => rule.decision === decision && subjects.some(rule.applies));

  const hardline = subjects.find(({ concern }) => concern?.level === "hardline");
  if (hardline) return result("deny", `${hardline.concern!.reason} That is refused in every mode.`);
  const denial = ruleThat("deny");
  if (denial) return result("deny", `The rule ${denial.rule} in ${denial.source} denies it.`);
  const veto = objections.find(({ decision }) => decision === "deny");
  if (veto) return result("deny", veto.reason);

  const concerned = subjects.filter(({ concern }) => concern && (mode !== "yolo" || concern.level === "extend"));
  const used = rules.filter((rule) => rule.decision === "allow" && concerned.some(rule.applies));
  const hook = line && used.length > 0 ? changedHook(line, used, grounds) : undefined;
  const open = concerned.filter(
    (subject) => hook || subject.concern!.level === "extend" || !used.some((rule) => rule.applies(subject)),
  );
  const asking = ruleThat("ask");
  const demands = [
    ...(asking ? [`The rule ${asking.rule} in ${asking.source} asks about it.`] : []),
    ...objections.flatMap(({ decision, reason }) => (decision === "ask" ? reason : [])),
  ];
  if (open.length === 0 && demands.length === 0) return result("allow", whyAllowed(subjects, used[0]), []);

  const own = open.filter(({ rider }) => !rider);
  const reasons = [
    ...demands,
    ...(hook
      ? [`The git ${hook.name === "config" ? "config" : `hook ${hook.name}`} has changed since this was allowed.`]
      : []),
    ...[...new Set((own.length > 0 ? own : open).map(({ concern }) => concern!.reason))].slice(0, MOST_REASONS),
  ].join(" ");
  const reason =
    line && !reasons.includes("outside the sandbox")
      ? `${reasons} The whole line would run outside the sandbox.`
      : reasons;
  return mode === "strict"
    ? result("deny", `${reason} Strict mode refuses that.`, open, demands.length > 0)
    : result("ask", reason, open, demands.length > 0);
}

function whyAllowed(subjects: Subject[], rule: ActiveRule | undefined): string {
  if (rule) return `The rule ${rule.rule} in ${rule.source} allows it.`;
  const concern = subjects.find((subject) => subject.concern)?.concern;
  if (concern) return `${concern.reason} Yolo mode runs it.`;
  const line = subjects[0]?.line;
  const writes = subjects.some(({ kind }) => kind === "write") || line?.parts.some(({ readOnly }) => !readOnly);
  return writes ? `It stays in the ${line ? "sandbox" : "workspace"}.` : "It only reads.";
}
