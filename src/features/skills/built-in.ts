// The skills that come with snaffle. Each description is paid for at every step.
import { existsSync } from "node:fs";
import { foldersDownTo } from "../../plugin/scopes.ts";
import type { Skill } from "./find.ts";

/** The package's docs folder, which lies beside both the executable's folder and the library's. */
export const docsFolder = (): string | undefined =>
  foldersDownTo(import.meta.dirname)
    .map((folder) => `${folder}/docs`)
    .findLast((docs) => existsSync(`${docs}/protocol.schema.json`));

const skill = (name: string, description: string, hint: string, forModel = true): Skill => ({
  name,
  description,
  hint,
  forModel,
  forUser: true,
  path: "",
  scope: "built-in",
});

export const BUILT_IN = [
  skill("init", "Write or improve this project's AGENTS.md", "[FOCUS]", false),
  skill("summarize", "Sum up this conversation, or a file, folder or range of commits", "[WHAT]", false),
  skill("review", "Review a change for faults", "[COMMITS | PR | PATH]"),
  skill("debug", "Find the cause of a stubborn fault", "[SYMPTOM]"),
  skill("orchestrate", "Split a large task among sub-agents", "TASK"),
  skill("snaffle", "snaffle's manual: settings, commands, writing plugins, lamps, hooks and skills", "[QUESTION]"),
];
