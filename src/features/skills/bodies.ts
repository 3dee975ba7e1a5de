// What the built-in skills say.
import { readdirSync } from "node:fs";
import { UserError } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import { docsFolder } from "./shelves.ts";

function manual(): string {
  const docs = docsFolder();
  if (!docs) throw new UserError("snaffle's docs folder is missing. Install snaffle again.");
  const pages = readdirSync(docs)
    .filter((name) => name.endsWith(".md"))
    .map(
      (name) => `- ${name}: ${(readText(`${docs}/${name}`)?.match(/(?<=^##? ).*/gm) ?? []).slice(0, 12).join("; ")}`,
    );
  return `You are running in snaffle, and its manual is in ${docs}. Read or grep the pages that fit before you answer, and name the page. Do not assume that it works like another harness. If the manual is silent, say so.\n\n${pages.join("\n")}`;
}

const BODIES: Record<string, string> = {
  init: `Write AGENTS.md at the top of this project, for an agent that has never seen it.
1. Read the README, the build and CI files, a few central source files and tests, and any instruction files that exist (AGENTS.md, CLAUDE.md, .cursor/rules, .github/copilot-instructions.md).
2. Try the commands to build, lint, run the tests and run one test. Write down only those that work, or mark them as untried.
3. Add what the files do not show at a glance: how the parts fit, conventions that differ from the language's own, generated files, and traps.
Leave out file listings and general advice. Stay under 60 lines, since they are sent with every request. If the file exists, keep its author's rules and change only what is wrong or missing.`,

  summarize: `Sum up what the user names or, if they name nothing, this conversation. Read it first; do not work from its name.
Lead with the outcome in a sentence or two. Then give the decisions and their reasons, what changed and where, what was checked and how, and what is open. Keep exact names, numbers and commands. Tell what you saw from what you infer. Change no files.`,

  review: `Review the change that the user names. Otherwise take the uncommitted work, new files included, or if there is none, this branch against its base.
1. Work out what the change is for, then read each changed part with its callers and tests.
2. Look for wrong results, lost data, security holes, races, unhandled failures, broken callers, and behaviour that no test holds.
3. Confirm each suspicion: trace an input that triggers it, or run it. Drop those that you cannot support.
Report the worst first, each with file and line, the input that goes wrong, and the smallest fix. Skip matters of taste. If you find nothing, say so and say what you checked. Change no files.`,

  debug: `Find the cause before you change anything.
1. Reproduce the fault with one command, and read the whole error. If you cannot, gather logs and say so.
2. Narrow it: shrink the input, compare with a case that works, read recent commits.
3. State one guess and the observation that would refute it, then make that observation. After three wrong guesses, question what you took for granted.
4. Fix the cause, and look for the same mistake elsewhere.
5. Add a test that fails without the fix, run the others, and remove your probes.
Report the cause, the evidence and the fix.`,

  orchestrate: `Lead this task through sub-agents, with the delegate tool. Do it yourself if it is small, or if you lack that tool.
1. Plan. Learn enough to split the work, sending explore agents for wide searches. Settle shared names and interfaces first. Put the parts in the todo list.
2. Delegate independent parts in one call, to worker agents, with no file in two briefs. Parts that depend on those wait for the next call. A sub-agent sees none of this conversation: give it the goal, its files, the constraints, what you know, and the command that proves it done.
3. Review. A report is a claim: read the changes and run the checks. Have a review agent look at the whole. Send faults back with the evidence, and after two failed rounds do that part yourself.
Report what was done, what you checked, and what is left.`,
};

export const builtInBody = (name: string): string => BODIES[name] ?? manual();
