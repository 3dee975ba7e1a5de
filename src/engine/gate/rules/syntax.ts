// Rules as Claude Code writes them: `Name` or `Name(pattern)`.
import { UsageError } from "../../../base/errors.ts";
import { oneLine } from "../../../base/text.ts";
import type { Layer } from "../../../config/layers.ts";
import type { RuleInForce } from "../../../plugin/services.ts";
import type { Settings } from "../../../plugin/settings.ts";

type Kind = "command" | "unsandboxed" | "exact" | "read" | "write" | "network" | "external" | "family" | "tool";

export interface Rule extends RuleInForce {
  kind: Kind;
  /** The tool, in our spelling, or the MCP name. */
  name: string;
  pattern?: string;
  /** For a saved rule, the digests of the git hooks as they were when the user gave it. */
  hooks?: string[];
}

export const FAMILIES = {
  "remote-reads": "all read-only gh commands and git fetch",
  registries: "the package registries that your package managers use",
};

/** By lower-case name: what a bare rule covers, what one with a pattern covers, and our name for the tool. */
const NAMES: Record<string, [bare: Kind, patterned?: Kind, tool?: string]> = {
  bash: ["command"],
  unsandboxed: ["unsandboxed"],
  exact: ["exact"],
  family: ["family"],
  read: ["read"],
  edit: ["write"],
  write: ["write"],
  grep: ["tool", "read"],
  glob: ["tool", "read", "find"],
  find: ["tool", "read"],
  ls: ["tool", "read"],
  notebookread: ["tool", "read"],
  multiedit: ["tool", "write"],
  notebookedit: ["tool", "write"],
  applypatch: ["tool", "write", "apply_patch"],
  webfetch: ["tool", "network", "web_fetch"],
  websearch: ["tool", "tool", "web_search"],
  task: ["tool", "tool", "delegate"],
  agent: ["tool", "tool", "delegate"],
  todowrite: ["tool", "tool", "todo"],
  askuserquestion: ["tool", "tool", "ask"],
  skill: ["tool"],
  slashcommand: ["tool"],
  powershell: ["tool"],
};

/** What a pattern must look like, and how to say so. */
const FORMS: Partial<Record<Kind, [RegExp, string]>> = {
  network: [/^domain:([\w.*-]+|\[[\da-f:.]+\])(:\d+)?$/i, "a host is written WebFetch(domain:example.com)"],
  family: [/^(remote-reads|registries)$/, "the families are Family(remote-reads) and Family(registries)"],
  exact: [/#[\da-f]{24}$/, "only snaffle writes Exact rules"],
  external: [/^$/, "an MCP rule takes no brackets"],
};

const LONGEST_PATH = 4096;

export function parseRule(given: RuleInForce): Rule {
  const refuse = (why: string) =>
    new UsageError(`The ${given.decision} rule "${oneLine(given.rule)}" in ${given.source} is malformed: ${why}.`);
  const [, written, inner] = /^([\w.*-]+)(?:\((.*)\))?$/s.exec(given.rule.trim()) ?? [];
  if (!written) throw refuse("a rule looks like Bash(npm test:*), Edit(docs/**) or mcp__server");
  if (inner?.trim() === "") throw refuse(`its brackets are empty. For every call, write ${written}`);
  const pattern = inner?.trim() === "*" ? undefined : inner?.trim();
  const key = written.toLowerCase().replace("_", "");
  const external = /^(mcp|lamp)__/.test(written);
  const known = Object.hasOwn(NAMES, key) ? NAMES[key] : undefined;
  if (!known && !external && pattern && /^[A-Z]/.test(written))
    throw refuse(`there is no tool ${written}. Patterns go with Bash, Read, Edit and WebFetch`);
  const [bare, patterned = bare, name = external ? written : written.toLowerCase()] = known ?? [
    external ? "external" : "tool",
  ];
  const kind = pattern ? patterned : bare;
  if ((kind === "read" || kind === "write") && pattern && pattern.length > LONGEST_PATH)
    throw refuse(`its pattern is over ${LONGEST_PATH} characters`);
  const [form, hint] = FORMS[kind] ?? [];
  if (form?.test(pattern ?? "") === false) throw refuse(hint!);
  return { ...given, kind, name, pattern };
}

/** Throws a UsageError for a malformed rule. */
export function rulesIn({ permissions }: Settings, layers: Layer[]): Rule[] {
  return (["deny", "ask", "allow"] as const).flatMap((decision) =>
    permissions[decision].flatMap((rule) => {
      const source =
        layers.findLast(({ values }) => values.permissions?.[decision]?.includes(rule))?.source ?? "the settings";
      try {
        return parseRule({ rule, decision, source, saved: false });
      } catch (error) {
        // Another program's leftovers must not keep snaffle from starting, and leaving out an allow rule is safe.
        if (decision === "allow" && source.includes(".claude")) return [];
        throw error;
      }
    }),
  );
}
