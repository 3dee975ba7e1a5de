import { expect, test } from "vitest";
import { runAgent } from "../../dist/index.js";
import { createProject } from "../support/project.ts";

test("the library reads the user's instructions and skills only when it is given the home", async () => {
  const project = createProject();
  for (const name of ["~/.claude/CLAUDE.md", "~/.codex/AGENTS.md", "../AGENTS.md"]) project.put(name, `USER ${name}`);
  project.put("~/.claude/skills/own/SKILL.md", "USER skill");
  project.put("AGENTS.md", "PROJECT file");
  project.put("skills/ship/SKILL.md", "PROJECT skill");
  async function seen(more) {
    const model = await project.serve([]);
    await runAgent({ prompt: "Hello", model, workspace: project.workspace, env: project.env, ...more });
    return model.requests[0].text.match(/USER|PROJECT/g).sort();
  }
  expect(await seen({})).toEqual(["PROJECT", "PROJECT"]);
  expect(await seen({ home: true })).toEqual(["PROJECT", "PROJECT", "USER", "USER", "USER", "USER"]);
});
