import { expect, test } from "vitest";
import { answering, hookSettings } from "./support.ts";
import { createProject, read, write } from "../support/project.ts";

test("a read that a hook rewrites counts as seen", async () => {
  const project = createProject();
  project.put("a.txt", "old\n");
  const rewrite = answering({ hookSpecificOutput: { updatedInput: { limit: 50 } } });
  project.put("~/.claude/settings.json", hookSettings(["PreToolUse", rewrite, "Read"]));
  await project.play([read("a.txt"), write("a.txt", "new\n")]);

  expect(project.text("a.txt")).toBe("new\n");
});
