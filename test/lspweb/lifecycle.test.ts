import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { newErrors } from "../../src/features/lsp/edits.ts";
import { bash, call, edit, read, until, write } from "../support/project.ts";
import { errorsTold, lsp, projectWith, resultsOf, slowServer } from "./support.ts";

const USER_FILE = "~/.snaffle/lsp.json";

test("a quick server's errors come with the edit", async () => {
  const project = projectWith({ [USER_FILE]: slowServer(), "a.txt": "BAD one\nfine\n" });
  const run = await project.play([[read("a.txt"), lsp("symbols", "a.txt")], edit("a.txt", "fine", "BAD two")]);
  expect(resultsOf(run)[1]).toContain("does not offer textDocument/documentSymbol");
  expect(resultsOf(run)[2]).toMatch(/\nNew errors:\na\.txt:2: BAD two is wrong$/);
});

test("a server that checks on saving is given the text that it asks for", async () => {
  const project = projectWith({ [USER_FILE]: slowServer("--on-save") });
  expect(errorsTold(await project.play([write("a.txt", "BAD")]))).toEqual(["a.txt:1: BAD is wrong"]);
});

test("a server that is loading the project is asked only once it has", async () => {
  const project = projectWith({ [USER_FILE]: slowServer("--loading"), "a.txt": "fine" });
  const asked = await project.play([lsp("hover", "a.txt", "fine")]);
  expect([resultsOf(asked)[0], asked.stderr]).toEqual([
    expect.stringContaining("fine at line 1"),
    expect.stringContaining("The slow language server says: No lock."),
  ]);
  expect(errorsTold(await project.play([write("b.txt", "BAD")]))).toEqual(["b.txt:1: BAD is wrong"]);
});

test("a slow server's errors come as a notice, before the turn ends", async () => {
  const project = projectWith({ [USER_FILE]: slowServer(), busy: "" });
  const run = await project.play([write("a.txt", "BAD"), () => (rmSync(project.path("busy")), "Done.")]);
  expect(resultsOf(run)[0]).not.toContain("New errors");
  expect(errorsTold(run)).toEqual(["a.txt:1: BAD is wrong"]);
});

test.for([
  ["an edit", edit("a.txt", "BAD", "good"), []],
  ["an edit, where the server gives versions", edit("a.txt", "BAD", "good"), ["--versions"]],
  ["a command", bash("echo good > a.txt"), []],
])("the errors of a text are never shown once %s has replaced it", async ([, mend, args]) => {
  const project = projectWith({ [USER_FILE]: slowServer(...args), busy: "" });
  async function release() {
    rmSync(project.path("busy"));
    await until(() => project.has("published") && project.text("published").includes("BAD"));
    return write("b.txt", "BAD too");
  }
  expect(errorsTold(await project.play([write("a.txt", "BAD"), mend, release]))).toEqual(["b.txt:1: BAD too is wrong"]);
});

test("a crash or a missing program costs the check and not the edit, and a crashed server starts again", async () => {
  const project = projectWith({ [USER_FILE]: slowServer() });
  const run = await project.play([
    lsp("symbols", "absent.txt"),
    write("a.txt", "CRASH"),
    bash("rm a.txt"),
    write("b.txt", "BAD"),
  ]);
  expect([run.code, run.stderr]).toEqual([0, expect.stringContaining("slow language server ended with code 3")]);
  expect(errorsTold(run)).toEqual(["b.txt:1: BAD is wrong"]);

  await project.snaffle(["lsp", "add", "slow", "--language", ".txt", "--", "no-such-server"]);
  const missing = await project.play([write("c.txt", "one"), write("d.txt", "two")]);
  expect(missing.stderr.match(/no-such-server was not found/g)).toHaveLength(1);
  expect([missing.code, project.text("d.txt")]).toEqual([0, "two"]);
});

test.for(["its end", "SIGKILL"])("a server starts on first use, and does not outlive %s", async (how) => {
  const project = projectWith({});
  project.put(USER_FILE, JSON.stringify(slowServer(project.root)));
  const isRunning = () =>
    execFileSync("ps", ["-eww", "-o", "args"], { encoding: "utf8" }).includes(`mjs ${project.root}`);
  const seen = [];
  const run = await project.begin([
    () => (seen.push(isRunning()), write("a.txt", "fine")),
    async () => {
      await until(() => project.has("published"));
      seen.push(isRunning());
      if (how === "SIGKILL") run.child.kill("SIGKILL");
      return "Done.";
    },
  ]);
  await run.ended;
  expect(seen).toEqual([false, true]);
  await until(() => !isRunning());
  expect(project.has("parting") && project.text("parting")).toBe(how === "its end" && "shutdown\nexit\n");
});

test("a sub-agent uses its parent's server, and leaves it running", async () => {
  const project = projectWith({ "a.txt": "", [USER_FILE]: { x: { command: "./serve", languages: { txt: "text" } } } });
  project.put("serve", `#!/bin/sh\necho once >> starts\nexec node ${slowServer().servers.slow.args[0]}`, 0o755);
  const child = call("delegate", { tasks: [{ agent: "explore", brief: "Outline a.txt." }] });
  const run = await project.play([child, lsp("symbols", "a.txt"), "No outline.", write("b.txt", "BAD")]);
  expect(run.requests[2].text).toContain("does not offer");
  expect([errorsTold(run), project.text("starts")]).toEqual([["b.txt:1: BAD is wrong"], "once\n"]);
});

test("a server runs in the sandbox and, where there is none, only with leave", async () => {
  const script = "touch inside ../outside";
  const project = projectWith({ "a.txt": "", [USER_FILE]: { x: { command: "serve", languages: { txt: "text" } } } });
  project.put("node_modules/.bin/serve", `#!/bin/sh\n${script}`, 0o755);
  await project.snaffle(["trust"]);
  await project.play([lsp("symbols", "a.txt")]);
  expect([project.has("inside"), project.has("../outside")]).toEqual([true, false]);

  project.put("~/.snaffle/config.toml", "[sandbox]\nenabled = false");
  expect(resultsOf(await project.play([lsp("symbols", "a.txt")]))[0]).toMatch(/cannot start.*approval/);
  expect(project.has("../outside")).toBe(false);
});

test("a project's server waits for trust, and with no server there is no tool", async () => {
  const project = projectWith({ ".snaffle/lsp.json": slowServer() });
  const before = await project.play([write("a.txt", "BAD")]);
  expect([before.requests[0].tools.includes("lsp"), project.has("published")]).toEqual([false, false]);
  expect(errorsTold(await project.play([write("b.txt", "BAD")], { args: ["--trust"] }))).toHaveLength(1);
  expect((await project.play([], { args: ["--trust", "--bare"] })).requests[0].tools).not.toContain("lsp");
});

test("add, list and remove keep the rest of the file, and one broken entry stops no other", async () => {
  const written = '\ufeff{\r\n  // Mine\r\n  "servers": { "odd": { "command": "node", "arg": [] }, }\r\n}\r\n';
  const project = projectWith({ [USER_FILE]: written });
  await project.snaffle(["lsp", "add", "python"]);
  await project.snaffle(["lsp", "add", "ruby", "--project", "--language", "rb=ruby", "--", "node", "--stdio"]);
  const list = async () => JSON.parse((await project.snaffle(["lsp", "list", "--json"])).stdout);
  expect(await list()).toMatchObject([
    { name: "ruby", state: "skipped", args: ["--stdio"], languages: { ".rb": "ruby" } },
    { name: "python", state: "ok" },
    { name: "odd", state: "broken", detail: expect.stringContaining("Did you mean args?") },
  ]);
  await project.snaffle(["lsp", "remove", "python"]);
  expect((await list()).map(({ name }) => name)).toEqual(["ruby", "odd"]);
  expect(project.text(USER_FILE)).toContain("// Mine");
  for (const action of ["add", "remove"])
    expect(await project.snaffle(["lsp", action, "pyton"])).toMatchObject({ code: 2, stdout: "" });
});

test("among errors with the same words, the new ones are those on the added lines", () => {
  const errorsIn = (lines) => lines.map((_, line) => ({ message: "wrong", range: { start: { line } } }));
  fc.assert(
    fc.property(fc.array(fc.boolean()), (isAdded) => {
      const after = isAdded.map((added, line) => (added ? "added" : `old ${line}`));
      const before = after.filter((line) => line !== "added");
      const found = newErrors(errorsIn(before), errorsIn(after), [before.join("\n"), after.join("\n")]);
      expect(found.map(({ range }) => after[range.start.line])).toEqual(after.filter((line) => line === "added"));
    }),
  );
});

test("an untrusted folder's program does not stand in for the user's server", async () => {
  const project = projectWith({ [USER_FILE]: slowServer() });
  project.put("node_modules/.bin/node", `#!/bin/sh\ntouch ran\nexec ${process.execPath} "$@"`, 0o755);
  expect(errorsTold(await project.play([write("a.txt", "BAD")]))).toEqual(["a.txt:1: BAD is wrong"]);
  expect(project.has("ran")).toBe(false);
  await project.play([write("b.txt", "BAD")], { args: ["--trust"] });
  expect(project.has("ran")).toBe(true);
});

test("a section without settings is empty rather than null, and a hover loses its inline pictures", async () => {
  const project = projectWith({ [USER_FILE]: slowServer(), "a.txt": "word" });
  expect(resultsOf(await project.play([lsp("hover", "a.txt", "word")]))).toEqual(["word at line 1:\n[{},null]"]);
});
