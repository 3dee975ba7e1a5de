import { expect, test } from "vitest";
import { playCommands } from "../exec/support.ts";
import { call, createProject, KEY, until, write } from "../support/project.ts";

const script = (code) => call("code", { code });

function inCodeMode() {
  const project = createProject();
  project.put("~/.snaffle/config.toml", "code_mode = true\n");
  return project;
}

test("there is no code tool by default", async () => {
  const { texts } = await playCommands(createProject(), [script("return 1")]);
  expect(texts[0]).toContain('There is no tool called "code"');
});

test("a hundred calls cost one step, keep their order, are logged and can be undone", async () => {
  const project = inCodeMode();
  const run = await playCommands(project, [
    script(`await tools.write({ file_path: "n", content: "<0>" });
      await Promise.all(Array.from({ length: 99 }, (_, n) => tools.edit({ file_path: "n", old_string: "<" + n + ">", new_string: "<" + (n + 1) + ">" })));
      console.log("é😀", new Set([1]));
      return { n: await tools.bash({ command: "cat n" }) };`),
  ]);

  expect(run.texts[0]).toBe('é😀 [1]\n{"n":"<99>"}\n[101 calls made]');
  expect(run.requests).toHaveLength(2);
  expect(project.events().filter(({ type }) => type === "tool.finished")).toHaveLength(102);
  await project.snaffle(["undo", "--yes"]);
  expect(project.has("n")).toBe(false);
});

test("a refused call ends the script, even one that catches, and the run is blocked", async () => {
  const project = inCodeMode();
  const { texts, code } = await playCommands(
    project,
    [
      script(
        `await tools.write({ file_path: "~/outside", content: "" }).catch(() => {}); await tools.write({ file_path: "after", content: "" })`,
      ),
    ],
    { args: [] },
  );
  expect(texts[0]).toMatch(/^The script was stopped at call 1, to write\. Refused/);
  expect(code).not.toBe(0);
  expect(["~/outside", "after"].filter(project.has)).toEqual([]);
});

test("a script gets no secret, and what it read does not count as seen by the model", async () => {
  const project = inCodeMode();
  project.put("notes", `${KEY}\n`);
  project.put("plain", "mine\n");
  const { texts } = await playCommands(project, [
    script(
      `await tools.read({ file_path: "plain" }); return [...(await tools.read({ file_path: "notes" }))].join(" ")`,
    ),
    write("plain", "erased"),
  ]);
  expect(texts[0]).toContain("s e c r e t");
  expect(texts[1]).toContain("you have not read it");
});

test("faults and limits end a script with a message, and keep what it printed", async () => {
  const cases = {
    "console.log('first');\nnull.x": /^first\nTypeError: .*\n\(line 2\)$/,
    "let let": /^SyntaxError/,
    "throw 7": /^The script threw 7/,
    "return [typeof require, typeof process, typeof fetch, typeof tools.code]": /^\["undefined"(,"undefined"){3}\]$/,
    "await tools.read({ file_path: 'none' })": /^Error: .*none[^]*\[1 call made, 1 failed\]$/,
    "await new Promise(() => {})": /nothing can settle/,
    "const f = () => f() + 1; f()": /stack/,
    "const all = []; for (;;) all.push(new Uint8Array(2 ** 20))": /more than 128 MB/,
    "for (;;) console.log('again')": /characters left out[^]*printed too much/,
    "for (;;) await tools.read({}).catch(() => {})": /limit of 1000 calls/,
  };
  const { texts } = await playCommands(inCodeMode(), Object.keys(cases).map(script));
  expect(texts).toEqual(Object.values(cases).map((pattern) => expect.stringMatching(pattern)));
});

test.for(["for (;;);", "/(a+)+b/.test('a'.repeat(99))"])("%s can be interrupted", async (loop) => {
  const project = inCodeMode();
  const run = await project.begin([script(`await tools.write({ file_path: "begun", content: "1" }); ${loop}`)]);
  await until(() => project.has("begun") && project.events().some(({ type }) => type === "tool.finished"));
  run.child.kill("SIGINT");
  await run.ended;
  expect(project.events().findLast(({ type }) => type === "tool.finished").parts[0].text).toMatch(/^Interrupted\./);
});
