import { readdirSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { call, createProject } from "../support/project.ts";
import { numbered, results, views } from "./support.ts";

const patch = (...lines) => call("apply_patch", { input: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });
const apply = (project, ...steps) => results(project, steps, { wire: "responses" });

test("only OpenAI's models are offered it", async () => {
  const project = createProject();
  const tools = async (wire) => (await project.play([], { wire })).requests[0].tools;
  expect(await tools("responses")).toEqual(expect.arrayContaining(["apply_patch", "edit"]));
  expect(await tools("anthropic")).not.toContain("apply_patch");
});

test("one patch adds, updates, moves and deletes", async () => {
  const project = createProject();
  project.put("run.sh", "echo a\r\necho b", 0o755);
  project.put("old.txt", "x\n");
  const said = await apply(
    project,
    patch(
      "*** Add File: docs/new.md",
      "+# New",
      "*** Update File: run.sh",
      "*** Move to: bin/run.sh",
      "@@",
      " echo a",
      "-echo b",
      "+echo $&",
      "+echo c",
      "*** Delete File: old.txt",
    ),
  );

  expect(said).toEqual(["Applied."]);
  expect([project.text("docs/new.md"), project.text("bin/run.sh")]).toEqual(["# New\n", "echo a\r\necho $&\r\necho c"]);
  expect(statSync(project.path("bin/run.sh")).mode & 0o700).toBe(0o700);
  expect([project.has("run.sh"), project.has("old.txt")]).toEqual([false, false]);
  expect(views(project)[0].files.map(({ change }) => change)).toEqual(["added", "removed", "added", "removed"]);
});

test("hunks are placed by their anchors, and fitted to the file", async () => {
  const project = createProject();
  const TWICE = "def a():\n\treturn 1\n\ndef b():\n\treturn 1\n";
  const cases = [
    [["@@ def b():", "-    return 1", "+    return 2"], "def a():\n\treturn 1\n\ndef b():\n\treturn 2\n"],
    [["@@", "-\treturn 1", "+\treturn 2", "*** End of File"], "def a():\n\treturn 1\n\ndef b():\n\treturn 2\n"],
    [["@@ def a():", "+\tlog()"], "def a():\n\tlog()\n\treturn 1\n\ndef b():\n\treturn 1\n"],
    [["@@", "+end()"], `${TWICE}end()\n`],
    [["@@ -2,3 +2,2 @@", "-\treturn 1", "", " def b():"], "def a():\n\ndef b():\n\treturn 1\n"],
    [["-def a():", "+def c():", "", "@@", "-def b():", "+def d():"], "def c():\n\treturn 1\n\ndef d():\n\treturn 1\n"],
  ];
  cases.forEach((_, index) => project.put(`${index}.py`, TWICE));
  await apply(project, patch(...cases.flatMap(([hunks], index) => [`*** Update File: ${index}.py`, ...hunks])));

  expect(cases.map((_, index) => project.text(`${index}.py`))).toEqual(cases.map(([, expected]) => expected));
});

test("a patch that fails in any part changes no file", async () => {
  const project = createProject();
  const before = { "a.ts": "alpha\n", "b.ts": "beta = 1\n", "twice.ts": "x\nx\n", "util.ts": "mine\n" };
  for (const [name, text] of Object.entries(before)) project.put(name, text);
  symlinkSync("util.ts", project.path("link"));
  const cases = [
    [["*** Add File: util.ts", "+theirs"], /util\.ts already exists/],
    [["*** Update File: b.ts", "*** Move to: util.ts"], /util\.ts already exists/],
    [["*** Delete File: util.ts", "*** Add File: util.ts", "+theirs"], /have not read it/],
    [["*** Update File: b.ts", "-beta = 2", "+beta = 3", "*** Delete File: util.ts"], /hunk 1 of b\.ts[^]*beta = 1/],
    [["*** Update File: twice.ts", "-x", "+y"], /matches at lines 1 and 2/],
    [["*** Update File: b.ts", "@@ class Nowhere", "+y"], /no such line/],
    [["*** Update File: b.ts", "beta = 1"], /must start with/],
    [["*** Delete File: absent.ts"], /There is no absent\.ts/],
    [["*** Delete File: link"], /is a link/],
    // This one fails only on the disk, once the others are written.
    [["*** Add File: made/file", "+x", "*** Add File: made/file/below", "+x"], /Cannot write.*Nothing changed/],
  ];
  const said = await apply(
    project,
    cases.map(([lines]) => patch("*** Update File: a.ts", "-alpha", "+ALPHA", ...lines)),
  );

  expect(said).toEqual(cases.map(([, message]) => expect.stringMatching(message)));
  expect(Object.fromEntries(Object.keys(before).map((name) => [name, project.text(name)]))).toEqual(before);
  expect(readdirSync(project.workspace).sort()).toEqual([".git", "a.ts", "b.ts", "link", "twice.ts", "util.ts"]);
});

test("the gate judges both ends of a move", async () => {
  const project = createProject();
  project.put("a.txt", "a\n");
  const run = await project.play([patch("*** Update File: a.txt", "*** Move to: ~/a.txt")], { wire: "responses" });
  expect([run.code, project.has("a.txt"), project.has("~/a.txt")]).toEqual([5, true, false]);
});

test("hunks far into a large file find their lines", async () => {
  const project = createProject({ git: false });
  const text = numbered(60_000).replace(/^line [34]0000$/gm, "$&\ntwin");
  project.put("big.txt", text);
  const update = (...lines) => patch("*** Update File: big.txt", ...lines);
  const said = await apply(
    project,
    update("-twin", "+one"),
    update("-line 20000", "+early", "@@ line 40000", "-twin", "+second"),
    update("-line 30000", "+middle", "@@", "+end"),
    update("-line 25000", "+lost", "@@", "-absent", "+lost"),
    update("*** Move to: moved.txt"),
  );

  expect(said).toEqual([
    expect.stringContaining("matches at lines 30001 and 40002"),
    "Applied.",
    "Applied.",
    expect.stringContaining("hunk 2 of big.txt does not match"),
    "Applied.",
  ]);
  const expected = text.replace("line 20000", "early").replace("0000\ntwin\nline 40001", "0000\nsecond\nline 40001");
  expect(project.text("moved.txt") === `${expected.replace("line 30000", "middle")}end\n`).toBe(true);
});
