// policy.toml: the "always" answers, for each project.
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { fileStamp, readText, writeAtomically } from "../../../base/files.ts";
import type { Places } from "../../../plugin/services.ts";
import { parseRule, type Rule } from "./syntax.ts";

export interface SavedRule {
  decision: "allow" | "deny";
  rule: string;
  hooks?: string[];
}
type Entry = SavedRule & { project: string };

const VERSION = 1;

const isEntry = ({ project, decision, rule, hooks = [] }: Entry) =>
  typeof project === "string" &&
  typeof rule === "string" &&
  ["allow", "deny"].includes(decision) &&
  Array.isArray(hooks);

export function policyFor({ home, workspace }: Places) {
  const path = join(home, "policy.toml");
  let known = { stamp: "", rules: [] as Rule[] };

  async function entries(): Promise<Entry[]> {
    const { parse } = await import("smol-toml");
    try {
      const { version = VERSION, rules = [], ...others } = parse(readText(path) ?? "");
      if (version !== VERSION) throw new Error(`it has version ${version}, and this snaffle reads version ${VERSION}`);
      const list = rules as unknown as Entry[];
      if (!Array.isArray(list) || !list.every(isEntry) || Object.keys(others).length > 0)
        throw new Error('it takes only [[rules]], each with a project, a rule, and a decision of "allow" or "deny"');
      return list;
    } catch (error) {
      throw new UsageError(`Mend or remove ${path}, which holds your saved answers: ${messageOf(error)}`);
    }
  }

  /** Replaces this project's entries for these rules, and says whether there were any. */
  async function replace(rules: string[], added: SavedRule[]): Promise<boolean> {
    const [{ withLock }, { stringify }] = await Promise.all([import("../../../base/lock.ts"), import("smol-toml")]);
    mkdirSync(home, { recursive: true, mode: 0o700 });
    return withLock(path, async () => {
      const before = await entries();
      const kept = before.filter(({ project, rule }) => project !== workspace || !rules.includes(rule));
      const after = [...kept, ...added.map((rule) => ({ project: workspace, ...rule }))];
      writeAtomically(path, stringify({ version: VERSION, rules: after }), 0o600);
      return kept.length < before.length;
    });
  }

  return {
    /** The same list until the file changes, as it does when another session saves an answer. */
    async rules() {
      const stamp = fileStamp(statSync(path, { throwIfNoEntry: false }));
      if (stamp === known.stamp) return known.rules;
      const rules = (await entries())
        .filter(({ project }) => project === workspace)
        .map(({ rule, decision, hooks }) => ({ ...parseRule({ rule, decision, source: path, saved: true }), hooks }));
      known = { stamp, rules };
      return rules;
    },
    save: async (rules: SavedRule[]) =>
      void (await replace(
        rules.map(({ rule }) => rule),
        rules,
      )),
    forget: (rule: string) => replace([rule], []),
  };
}
