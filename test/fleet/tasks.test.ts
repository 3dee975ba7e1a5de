import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { slug } from "../../src/fleet/tasks.ts";
import { createBatch, jsonLines } from "./support.ts";

const CLEAN = jsonLines([
  { id: "é", prompt: "Play <a>." },
  { id: "7", prompt: "Play <a>." },
]);

test("a file is the same batch however it was saved", async () => {
  const project = await createBatch({ a: [] });
  project.put(project.file, CLEAN);
  expect((await project.batch()).code).toBe(0);
  const typed = `\uFEFF# Tasks\n\n  ${CLEAN.replace('"7"', '7, "verify": null, "model": ""')} \n\n`.replaceAll(
    "\n",
    "\r\n",
  );
  for (const saved of [typed, Buffer.from(typed, "utf16le"), CLEAN.trimEnd()]) {
    project.put(project.file, saved);
    expect(await project.batch()).toMatchObject({
      code: 0,
      stdout: "",
      stderr: expect.stringContaining("2 finished before"),
    });
  }
});

test.each([
  [
    `${CLEAN}\n{"id": "c", "prompt": "x", "verfy": "y"}\n{"id": 7, "prompt": "x"}\n{"id": "d",}\n{"id": "e", "prompt": " "}\n{"id": "f", "prompt": "x", "repo": "https://me:pw@git.invalid/r"}\n"text"`,
    [
      ":4: verfy is not a known key. Did you mean verify?",
      ':5: The id "7" is on line 2 too.',
      ":6: This is not one JSON object",
      ":7: prompt is missing.",
      ":8: repo holds a login",
      ":9: The value must be an object",
    ],
  ],
  [
    CLEAN +
      jsonLines(
        [
          { workspace: "nowhere" },
          { workspace: "~" },
          { commit: "v9" },
          { model: "anthropic/unpriced" },
          { repo: "./gone" },
          { workspace: "new" },
        ].map((more, id) => ({ id, prompt: "x", ...more })),
      ),
    [
      ":3: The workspace",
      ":4: A task needs a git repository",
      'has no commit "v9"',
      ":6: --max-budget-usd cannot be kept",
      ":7: Cannot fetch HEAD",
      "new is not in commit",
    ],
  ],
  [JSON.stringify([{ id: "a", prompt: "x" }], null, 2), ["is one JSON document"]],
  [Buffer.from(CLEAN, "latin1"), ["is not UTF-8 text"]],
  ["\n", ["has no tasks"]],
])("every fault is named before anything runs (%#)", async (content, messages) => {
  const project = await createBatch({ a: [] });
  project.put(project.file, content);
  project.put("new/notes.txt", "not committed");
  const { code, stderr } = await project.batch(["--max-budget-usd", "1"]);
  for (const message of messages) expect(stderr).toContain(message);
  expect([code, project.model.requests.length]).toEqual([2, 0]);
});

test("any id gives a name that git takes for a branch, and that no other id gives", () => {
  const piece = fc.oneof(
    fc.constantFrom(".", "..", ".lock", "/", "@{", "-", " ", "a".repeat(57), "HEAD"),
    fc.string({ unit: "binary", maxLength: 2 }),
  );
  const id = fc
    .array(piece, { minLength: 1, maxLength: 5 })
    .map((pieces) => pieces.join(""))
    .filter(Boolean);
  fc.assert(
    fc.property(id, id, (a, b) => {
      execFileSync("git", ["check-ref-format", `refs/heads/${slug(a)}`]);
      expect(slug(a)).toMatch(/^\w[\w.-]{0,68}$/);
      expect(slug(a) === slug(b)).toBe(a === b);
    }),
  );
  expect(slug("JIRA-12.b_c")).toBe("JIRA-12.b_c");
});
