import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { call, createProject, KEY } from "../support/project.ts";
import { results } from "./support.ts";

const grep = (pattern, more?) => call("grep", { pattern, ...more });
const find = (pattern, more?) => call("find", { pattern, ...more });

function projectWith(files, options?) {
  const project = createProject(options);
  for (const [name, text] of Object.entries(files)) project.put(name, text);
  return project;
}

/** Each case is a call and its whole result. Gives those that came out otherwise. */
async function surprises(project, cases, options?) {
  const said = await results(project, [cases.map(([step]) => step)], options);
  return cases
    .map(([{ args }, expected], index) => ({ args, expected, said: said[index] }))
    .filter(({ expected, said }) => (typeof expected === "string" ? said !== expected : !expected.test(said)));
}

test("a long line is shown around its match", async () => {
  const project = projectWith({
    "notes.md": `${"é".repeat(900)} needle ${"y".repeat(900)}\n`,
    "min.js": `${"x".repeat(100_000)}pin\n`,
    "times.txt": "12:30:go\n7:8:stop\n",
  });
  const wrong = await surprises(project, [
    [grep("needle"), /^notes\.md\n1:…é{90,100} needle y+…$/],
    [grep("pin"), "min.js\n1:[A match 100001 bytes into a very long line.]"],
    [grep("go", { context: 1 }), "times.txt\n1:12:30:go\n2-7:8:stop"],
    [grep("go\\n7", { multiline: true }), "times.txt\n1:12:30:go\n2:7:8:stop"],
  ]);
  expect(wrong).toEqual([]);
});

test("grep's modes and options", async () => {
  const project = projectWith({ "b.ts": "one\r\nrun(Two)\r\nthree\r\n", "a/c.py": "two\n--files\n", "z.bin": "two\0" });
  const wrong = await surprises(project, [
    [grep("two", { ignore_case: true }), "a/c.py\n1:two\nb.ts\n2:run(Two)"],
    [grep("two", { "-i": true, output_mode: "files_with_matches" }), "a/c.py\nb.ts"],
    [grep("e$", { output_mode: "count" }), "b.ts:2"],
    [grep("Two", { context: 1 }), "b.ts\n1-one\n2:run(Two)\n3-three"],
    [grep("Two", { "-A": 1, path: "b.ts" }), "b.ts\n2:run(Two)\n3-three"],
    [grep("wo", { glob: "*.{ts,js}" }), "b.ts\n2:run(Two)"],
    [grep("wo", { glob: "!*.ts" }), "a/c.py\n1:two"],
    [grep("wo", { type: "py" }), "a/c.py\n1:two"],
    [grep("two.--", { multiline: true }), "a/c.py\n1:two\n2:--files"],
    [grep("(?<=run\\()Two"), "b.ts\n2:run(Two)"],
    [grep("\\r$", { output_mode: "count" }), "b.ts:3"],
    [grep("--files"), "a/c.py\n2:--files"],
    [grep("run("), /^b\.ts\n2:run\(Two\)\n.*literally/],
    [grep("walk("), /^![^]*unclosed group/],
    [grep("two", { path: "z.bin" }), /^z\.bin\nbinary file matches/],
    [grep("absent"), "No matches."],
    [grep("absent", { glob: "*.rs" }), "No matches."],
    [grep("x", { path: "nowhere" }), "!There is no file or folder nowhere."],
  ]);
  expect(wrong).toEqual([]);
});

test.for([true, false])("ignored files are skipped unless named, and dotfiles are seen (git: %s)", async (git) => {
  const names = ["a.js", "made.js", "dist/b.js", ".github/c.js"];
  const project = projectWith(
    { ".gitignore": "dist/\nmade.js\n", ...Object.fromEntries(names.map((name) => [name, "hit\n"])) },
    { git },
  );
  const wrong = await surprises(project, [
    [find("**/*"), ".github/c.js\n.gitignore\na.js"],
    [find("*.js"), ".github/c.js\na.js"],
    [grep("hit", { glob: "*.js", output_mode: "files_with_matches" }), ".github/c.js\na.js"],
    [grep("hit", { path: "dist" }), "dist/b.js\n1:hit"],
    [find("dist/*.js"), "dist/b.js"],
  ]);
  expect(wrong).toEqual([]);
});

test("an ignore file above the repository hides nothing", async () => {
  const wrong = await surprises(projectWith({ "../.gitignore": "*\n", "a.js": "" }), [[find("*.js"), "a.js"]]);
  expect(wrong).toEqual([]);
});

test("a path that exists is taken literally before it is tried as a glob", async () => {
  const page = "app/[shop]/(admin)/page.tsx";
  const project = projectWith({ [page]: "hit\n", "app/s/admin/page.tsx": "hit\n", "app/[id].ts": "" });
  const wrong = await surprises(project, [
    [grep("hit", { path: "app/[shop]/(admin)/" }), `${page}\n1:hit`],
    [grep("hit", { glob: "app/[shop]/**" }), `${page}\n1:hit`],
    [grep("hit", { path: "app/*/admin" }), "app/s/admin/page.tsx\n1:hit"],
    [find("app/[shop]/(admin)/*.tsx"), page],
    [find(`${project.workspace}/${page}`), page],
    [find("**/(admin)/*"), page],
    [find("[id].ts"), "app/[id].ts"],
    [find("app/*.ts*"), "app/[id].ts"],
    [find("*.tsx", { path: "app/s" }), "app/s/admin/page.tsx"],
  ]);
  expect(wrong).toEqual([]);
});

test("results past the cap are the first in path order", async () => {
  const names = Array.from({ length: 600 }, (_, n) => `d${n % 9}/${1000 + n}.txt`).sort();
  const project = projectWith(Object.fromEntries(names.map((name) => [name, "hit\n"])));
  const first = (amount) =>
    `${names.slice(0, amount).join("\n")}\n[Only the first ${amount} results. Narrow the search.]`;
  const wrong = await surprises(project, [
    [find("*.txt"), first(200)],
    [grep("hit", { output_mode: "files_with_matches", head_limit: 7 }), first(7)],
    [find("*.txt", { head_limit: 600 }), names.join("\n")],
  ]);
  expect(wrong).toEqual([]);
});

test("so are they where there are too many to sort", async () => {
  const names = Array.from({ length: 300 }, (_, n) => `d${n % 9}/${1000 + n}.txt`).sort();
  const project = projectWith(Object.fromEntries(names.map((name) => [name, "hit\n".repeat(20)])));
  const shown = names.slice(0, 2).flatMap((name) => [name, ...Array.from({ length: 20 }, (_, n) => `${n + 1}:hit`)]);
  const expected = [...shown, "[Only the first 40 results. Narrow the search.]"].join("\n");
  expect(await surprises(project, [[grep("hit", { head_limit: 40 }), expected]])).toEqual([]);
});

test("a search shows nothing that a read could not", async () => {
  const project = projectWith({
    "open.txt": `hit ${"x".repeat(285)}${KEY}${"x".repeat(90_000)}\n`,
    ".env": "hit=1\n",
    "private/a.txt": "hit\n",
    "~/outside.txt": "hit\n",
  });
  symlinkSync(project.userHome, project.path("out"));
  const wrong = await surprises(
    project,
    [
      [grep("hit"), /^open\.txt\n1:hit x{285}\[secret:.*…$/],
      [find("*.txt"), "open.txt"],
      [grep("hit", { path: ".env" }), /^!Refused/],
    ],
    { args: ["--disallowedTools", "Read(private/**)"] },
  );
  expect(wrong).toEqual([]);
});
