import { linkSync, lstatSync, readdirSync, renameSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { planEdit, preview } from "../../src/features/files/change/index.ts";
import { openReal, withEntry } from "../../src/exec/pinned.ts";
import { judgedPath } from "../../src/features/files/disk.ts";
import { writeAtomically } from "../../src/base/files.ts";
import { bash, createProject, edit, read, write } from "../support/project.ts";
import { numbered, results, views } from "./support.ts";

test("two edits in one reply both land, through any name for the file", async () => {
  const project = createProject();
  project.put("cart.ts", "one\ntwo\n", 0o750);
  symlinkSync("cart.ts", project.path("link"));
  const said = await results(project, [[edit("cart.ts", "one", "$& 1"), edit("link", "two", "2")]]);

  expect(said).toEqual(["Edited line 1.", "Edited line 2."]);
  expect(project.text("cart.ts")).toBe("$& 1\n2\n");
  expect(lstatSync(project.path("link")).isSymbolicLink()).toBe(true);
  expect(statSync(project.path("cart.ts")).mode & 0o777).toBe(0o750);
  expect(readdirSync(project.workspace).sort()).toEqual([".git", "cart.ts", "link"]);
  expect(views(project)[1].files).toEqual([
    { path: "cart.ts", change: "changed", hunks: "@@ -1,2 +1,2 @@\n $& 1\n-two\n+2\n" },
  ]);
});

test("hard links stay joined, and a read-only file stays as it is", async () => {
  const project = createProject();
  project.put("a.txt", "a long line\n");
  linkSync(project.path("a.txt"), project.path("b.txt"));
  project.put("locked.txt", "old\n", 0o444);
  const said = await results(project, [edit("a.txt", "a long line", "short"), edit("locked.txt", "old", "new")]);

  expect([project.text("b.txt"), project.text("locked.txt")]).toEqual(["short\n", "old\n"]);
  expect(said[1]).toMatch(/^!locked\.txt is read-only/);
});

test("edits and writes keep a file's encoding and line endings", async () => {
  const project = createProject();
  const wide = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  project.put("wide.reg", wide("a=é\r\n"));
  project.put("mixed.txt", "\ufefffig\r\nplum\npear\r\n");
  project.put("menu.ini", Buffer.from("n=4\ncr\xeape\n", "latin1"));
  const said = await results(project, [
    edit("wide.reg", "a=é", "a=ñ\nb=2"),
    read("mixed.txt"),
    write("mixed.txt", "fig\nkiwi\nplum\npear\n"),
    edit("menu.ini", "n=4", "n=5"),
    edit("menu.ini", "n=5", "n=5€"),
  ]);

  expect(project.bytes("wide.reg")).toEqual(wide("a=ñ\r\nb=2\r\n"));
  expect(project.text("mixed.txt")).toBe("\ufefffig\r\nkiwi\r\nplum\npear\r\n");
  expect(project.bytes("menu.ini").toString("latin1")).toBe("n=5\ncr\xeape\n");
  expect(said[4]).toMatch(/^!.*not UTF-8/);
});

test("a miss shows the nearest text", async () => {
  const project = createProject();
  project.put("a.js", `${numbered(50)}function total(items) {\n  return sum(items) * 1.2;\n}\n${numbered(50)}`);
  const said = await results(project, [
    edit("a.js", "function total(items) {\n  return sum(items);\n}", "x"),
    edit("a.js", "return sum(item) * 1.2", "x"),
    edit("a.js", "QQQQQQQQ", "x"),
  ]);

  expect(said[0]).toMatch(/from line 51:\nfunction total\(items\) \{\n {2}return sum\(items\) \* 1\.2;\n}$/);
  expect(said[1]).toMatch(/from line 52:\n {2}return sum/);
  expect(said[2]).toBe("!Not changed: old_string is not in the file. Read the file, and copy old_string from it.");
});

test("a write erases nothing that the model has not seen", async () => {
  const project = createProject();
  const before = {
    "unread.txt": "mine\n",
    "long.txt": numbered(3000),
    "clipped.txt": `a\n${"x".repeat(90_000)}\n`,
    "edited.txt": "one\ntwo\n",
    "hasty.txt": "mine\n",
    "typed.txt": "draft\n",
  };
  for (const [name, text] of Object.entries(before)) project.put(name, text);
  const said = await results(project, [
    [read("long.txt"), read("clipped.txt"), read("typed.txt"), edit("edited.txt", "one", "1")],
    () => {
      project.put("typed.txt", "final\n");
      return [read("hasty.txt"), ...Object.keys(before).map((name) => write(name, "gone\n"))];
    },
  ]);

  const reasons = ["not read", "in part", "in part", "in part", "not read", "changed since"];
  expect(said.slice(5)).toEqual(reasons.map((reason) => expect.stringContaining(reason)));
  const after = Object.fromEntries(Object.keys(before).map((name) => [name, project.text(name)]));
  expect(after).toEqual({ ...before, "edited.txt": "1\ntwo\n", "typed.txt": "final\n" });
});

test("a file counts as seen once read in pages, written, or edited after a read, and across a resume", async () => {
  const project = createProject();
  project.put("paged.txt", numbered(3000));
  project.put("edited.txt", "one\n");
  await project.play([
    [read("paged.txt", { offset: 1900 }), read("paged.txt"), read("edited.txt")],
    [edit("edited.txt", "one", "1"), write("new/deep/made.txt", "first\n")],
  ]);
  utimesSync(project.path("paged.txt"), 1, 1);
  const names = ["paged.txt", "edited.txt", "new/deep/made.txt"];
  await project.play([names.map((name) => write(name, "second\n"))], { args: ["--continue"] });

  expect(names.map((name) => project.text(name))).toEqual(Array(3).fill("second\n"));
});

test("a placeholder never takes the place of code", async () => {
  const project = createProject();
  const code = "function f() {\n  one();\n  two();\n}\n";
  project.put("f.js", code);
  const lazy = "function g() {\n  // rest as before\n}\n";
  const said = await results(project, [read("f.js"), edit("f.js", code, lazy), write("f.js", lazy)]);

  expect(said.slice(1)).toEqual(Array(2).fill(expect.stringMatching(/^!.*"\/\/ rest as before" would replace/)));
  expect(project.text("f.js")).toBe(code);
});

test("links and ~ are judged by where they lead", async () => {
  const project = createProject();
  project.put("~/notes.txt", "mine\n");
  symlinkSync(project.path("~/new.txt"), project.path("dangling"));
  const run = await project.play([
    [bash(`ln -s ${project.userHome} out`), edit("out/notes.txt", "mine", "theirs")],
    write("dangling", "x"),
    write("~/new.txt", "x"),
  ]);

  expect(run.code).toBe(5);
  expect([project.text("~/notes.txt"), project.has("~/new.txt"), project.has("./~")]).toEqual(["mine\n", false, false]);
});

test("a link that is swapped in after the gate has judged is not followed", () => {
  const project = createProject({ git: false });
  project.put("src/a.txt", "inside");
  project.put("~/a.txt", "outside");
  const path = project.path("src/a.txt");
  const effects = [{ kind: "write", path }];
  expect(judgedPath({ places: project }, "src/a.txt", effects)).toBe(path);

  withEntry(path, (pinned) => {
    renameSync(project.path("src"), project.path("moved"));
    symlinkSync(project.userHome, project.path("src"));
    if (process.platform === "linux") writeAtomically(pinned, "written");
  });

  expect(project.text("~/a.txt")).toBe("outside");
  expect(() => judgedPath({ places: project }, "src/a.txt", effects)).toThrow(/leads somewhere else/);
  expect(() => openReal(path)).toThrow(/leads somewhere else|ELOOP/);
});

test("the preview for an approval is the diff, and changes nothing", () => {
  const project = createProject({ git: false });
  project.put("a.txt", "old\n");
  const api = { places: project, gate: { mayRead: () => false } };
  const shown = (old_string) =>
    preview(api, { gap: () => "unread" }, planEdit, { file_path: "a.txt", old_string, new_string: "new" });

  expect(shown("old").files).toEqual([{ path: "a.txt", change: "changed", hunks: "@@ -1,1 +1,1 @@\n-old\n+new\n" }]);
  expect(shown("olde").text).toMatch(/old_string is not in the file\. Read the file, and copy old_string from it\.$/);
  expect(project.text("a.txt")).toBe("old\n");
});
