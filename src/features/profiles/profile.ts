// A profile is a role: some instructions, and limits that snaffle holds it to.
import { claudeNamesOf } from "../../plugin/claude-names.ts";

export interface Profile {
  name: string;
  description: string;
  prompt: string;
  /** `test` is read-only but for the folders that builds and tests fill. */
  access: "write" | "test" | "read";
  /** Left out, it has every tool. */
  tools?: string[];
  deniedTools?: string[];
  model?: string;
  maxSteps?: number;
  /** The file that it is from, unless it is built in. */
  source?: string;
}

export const BUILT_IN: Profile[] = [
  { name: "build", description: "Does the work", access: "write", prompt: "" },
  {
    name: "plan",
    description: "Looks and proposes, changing nothing",
    access: "read",
    prompt:
      "Plan mode: the workspace is read-only. Study the task, then reply with a concrete plan in numbered steps: the files, the changes, and how to check them. The user approves it before anything is changed.",
  },
  {
    name: "review",
    description: "Reads and runs tests, and never edits",
    access: "test",
    prompt:
      "You review, and cannot change the project's files. Read the change and run its tests; write scratch files in /tmp. Report real faults, the worst first, each with file, line and evidence.",
  },
  {
    name: "explore",
    description: "Finds things out, changing nothing",
    access: "read",
    prompt: "You explore, and the workspace is read-only. Search widely, read little, and answer with paths and lines.",
  },
  {
    name: "worker",
    description: "Does one well-defined piece of work",
    access: "write",
    prompt: "Do exactly what the brief asks, and check it. Others may be editing too, so leave other files alone.",
  },
];

/** `mcp__garden` and `mcp__garden__*` name all of a server's tools. */
function names(written: string, tool: string): boolean {
  const [name, wanted] = [written.toLowerCase().replace(/__\*$/, ""), tool.toLowerCase()];
  // These two only route, and the tool that they reach is checked in its turn.
  if (/^mcp_(search|call)$/.test(tool)) return name.startsWith("mcp__") || name === "*";
  const others = tool === "process" ? ["bash"] : (claudeNamesOf(tool) ?? []);
  return ["*", wanted, ...others].some((each) => each.toLowerCase() === name) || wanted.startsWith(`${name}__`);
}

/** A pattern, as in `Bash(git diff:*)`, cannot be kept to here, so it grants nothing and denies the whole tool. */
export const hasTool = ({ tools, deniedTools = [] }: Profile, tool: string): boolean =>
  // Compaction points to `recall`.
  (tool === "recall" || (tools?.some((name) => names(name, tool)) ?? true)) &&
  (/^mcp_[sc]/.test(tool) || !deniedTools.some((name) => names(name.replace(/\(.*/s, ""), tool)));
