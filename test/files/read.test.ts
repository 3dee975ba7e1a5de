import { execFileSync } from "node:child_process";
import { appendFileSync, truncateSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { call, createProject, KEY, read } from "../support/project.ts";
import { numbered, results, views } from "./support.ts";

test("an ordinary file comes whole, with not a word added", async () => {
  const project = createProject();
  const text = `${numbered(1500)}${"a long paragraph ".repeat(400)}\n`;
  project.put("app/[shop]/(admin)/page.tsx", text);

  expect(await results(project, [read("app/[shop]/(admin)/page.tsx")])).toEqual([text]);
  expect(views(project)).toMatchObject([{ type: "file", firstLine: 1, lines: 1501, totalLines: 1501 }]);
});

test("a long file comes in pages", async () => {
  const project = createProject();
  project.put("long.txt", numbered(3000));
  const pages = [{}, { offset: 2999 }, { offset: 7, limit: 1 }, { offset: 3001 }, { offset: -5 }];

  expect(
    await results(
      project,
      pages.map((page) => read("long.txt", page)),
    ),
  ).toEqual([
    `${numbered(2000)}[Lines 1-2000 of 3000. Next: offset=2001.]`,
    "line 2999\nline 3000\n[Lines 2999-3000 of 3000.]",
    "line 7\n[Lines 7-7 of 3000. Next: offset=8.]",
    "!long.txt has only 3000 lines.",
    expect.stringMatching(/^!.*negative/),
  ]);
});

test("a page takes a quarter of a small window", async () => {
  const project = createProject();
  project.put("wide.txt", `${"w".repeat(99)}\n`.repeat(500));
  const [page] = await results(project, [read("wide.txt")], { window: 16_000 });
  expect(page).toMatch(/^(w{99}\n){160}\[Lines 1-160 of 500\. Next: offset=161\.]$/);
});

test("a file larger than any buffer is paged", async () => {
  const project = createProject({ git: false });
  project.put("big.log", numbered(400_000));
  truncateSync(project.path("big.log"), 5 * 2 ** 30);
  const [page] = await results(project, [read("big.log", { offset: 399_998, limit: 2 })]);
  expect(page).toBe("line 399998\nline 399999\n[Lines 399998-399999 of a file of 5 GB. Next: offset=400000.]");
});

test("a huge line is clipped, and the cut leaves no piece of a secret", async () => {
  const project = createProject();
  project.put("pack.js", `${"x".repeat(1990)}${KEY}${"é".repeat(1_000_000)}\nend\n`);
  const [page, more] = await results(project, [read("pack.js"), read("pack.js", { limit: 1 })]);

  expect(page).toMatch(/… \[a line of 1\.9 MB]\nend\n/);
  expect(page.length).toBeLessThan(2200);
  expect(page + more).not.toMatch(/sk-test|\ufffd/);
  expect(more.length).toBeGreaterThan(25_000);
});

test("encodings and line endings read as plain text", async () => {
  const project = createProject();
  project.put("bom.txt", "\ufeffa\r\nb\r\n");
  project.put("wide.txt", Buffer.from("\ufeffé\nñ\n", "utf16le"));
  project.put("long-wide.txt", Buffer.from(`\ufeff${numbered(90_000)}`, "utf16le").swap16());
  project.put("old.txt", Buffer.from("cr\xeape", "latin1"));
  project.put("empty.txt", "");
  const steps = [
    read("bom.txt"),
    read("wide.txt"),
    read("long-wide.txt", { offset: 90_000 }),
    read("old.txt"),
    read("empty.txt"),
  ];

  expect(await results(project, steps)).toEqual([
    expect.stringMatching(/^a\nb\n\[CRLF/),
    "é\nñ\n",
    "line 90000\n[Lines 90000-90000 of 90000.]",
    expect.stringMatching(/^cr\ufffdpe\n\[Bytes that are not UTF-8/),
    "[The file is empty.]",
  ]);
});

test("what is not text is described or refused", async () => {
  const project = createProject();
  project.put("blob.txt", gzipSync("barley"));
  appendFileSync(project.path("blob.txt"), Buffer.alloc(3000));
  execFileSync("mkfifo", [project.path("pipe")]);

  expect(await results(project, [read("blob.txt"), read("pipe")])).toEqual([
    "[A binary file of 3 KB.]",
    expect.stringMatching(/^!pipe is a pipe/),
  ]);
});

test("a folder is listed, and a missing path gets a suggestion", async () => {
  const project = createProject();
  for (const name of ["src/cart.tsx", "src/.keep", "src/lib/a.ts"]) project.put(name, "x");
  const steps = [read("src"), read("src", { limit: 2 }), read("scr/cart.ts"), read("src/nothing-alike.md")];

  expect(await results(project, steps)).toEqual([
    ".keep\ncart.tsx\nlib/",
    ".keep\ncart.tsx\n[Entries 1-2 of 3. Next: offset=3.]",
    "!There is no scr/cart.ts. Did you mean src/cart.tsx?",
    "!There is no src/nothing-alike.md.",
  ]);
});

test("the tools stay within their share of the prompt", async () => {
  const project = createProject();
  const [bare, full] = [await project.play([], { args: ["--bare"], wire: "responses" }), await project.play([])];
  const tokens = (...names) =>
    JSON.stringify(full.requests[0].body.tools.filter(({ name }) => names.includes(name))).length / 4;

  expect(bare.requests[0].tools.toSorted()).toEqual(["bash", "edit", "read", "write"]);
  expect(tokens("read", "write", "edit")).toBeLessThanOrEqual(370);
  expect(tokens("grep", "find")).toBeLessThanOrEqual(260);
});

test("numbers and booleans in quotes are taken as meant, and text stays text", async () => {
  const project = createProject();
  project.put("a.txt", "1\n2\n1\n");
  const said = await results(project, [
    call("read", { file_path: "a.txt", offset: "2", limit: "1" }),
    call("edit", { file_path: "a.txt", old_string: "1", new_string: "null", replace_all: "true" }),
    call("read", { file_path: "a.txt", offset: "two" }),
  ]);
  expect(said).toEqual([
    expect.stringMatching(/^2\n\[Lines 2-2/),
    "Edited 2 places.",
    expect.stringMatching(/^!.*offset/),
  ]);
  expect(project.text("a.txt")).toBe("null\n2\nnull\n");
});
