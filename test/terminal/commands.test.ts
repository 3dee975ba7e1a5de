import { expect, test } from "vitest";
import { bash, createProject, ctrl, KEYS, openTerminal, write } from "./support.ts";

async function say(ui, text, reply) {
  ui.model.steps.push(reply);
  ui.enter(text);
  await ui.sees(new RegExp(`${reply}\n\nDone`));
}

test("/help lists the front's commands and the host's, and a slip is not sent to the model", async () => {
  const ui = await openTerminal([], { rows: 80 });
  ui.enter("/he");
  await ui.sees("clear, then exit");
  const names =
    "help model provider thinking setup config permissions manual ask yolo strict new clear sessions resume fork rename rewind undo redo diff compact context usage export copy image paste theme exit";
  expect(ui.all().match(/(?<=^\/)\w+/gm)).toEqual(expect.arrayContaining(names.split(" ")));
  ui.enter("/modle");
  await ui.sees("Did you mean /model?");
  expect(ui.model.requests).toEqual([]);
  await say(ui, "/usr/bin is a path", "So it is.");
});

test("/model and /thinking change the next request", async () => {
  const ui = await openTerminal();
  ui.enter("/model");
  await ui.sees(/❯ 1\. anthropic\/claude-sonnet-4-6\n.*anthropic\/scripted/);
  ui.enter("anthropic/claude-opus-4-6");
  await ui.sees("Model: anthropic/claude-opus-4-6");
  ui.enter("/thinking hihg");
  await ui.sees(/Did you mean\s+high\?/);
  ui.enter("/thinking high");
  await ui.sees("claude-opus-4-6 high");
  await say(ui, "go", "Gone.");
  expect(ui.model.requests[0].body).toMatchObject({ model: "claude-opus-4-6", thinking: {} });
});

test("/new, /resume and /fork move between sessions, and keep the mode", async () => {
  const ui = await openTerminal();
  await say(ui, "about apples", "Apples.");
  ui.enter("/rename Fruit");
  await ui.sees('now "Fruit"');
  ui.enter("/strict");
  await ui.sees("Mode: strict");
  ui.enter("/clear");
  await ui.loses("apples");
  await say(ui, "about bolts", "Bolts.");
  expect(ui.said()).toEqual(["about bolts"]);

  ui.enter("/resume");
  await ui.sees("❯ 1. Fruit");
  ui.type(KEYS.enter);
  await ui.sees("Apples.");
  ui.enter("/fork");
  await ui.sees("This is a fork");
  await say(ui, "and pears", "Pears.");
  expect(ui.said()).toEqual(["about apples", "and pears"]);
  expect(ui.project.logs()).toHaveLength(3);
  expect(ui.screen()).toMatch(/^ {2}strict ·/m);
});

test("--resume without an id filters a long list of sessions", async () => {
  const project = createProject();
  await Promise.all(
    "ant bee cat dog eel fox gnu hen yak"
      .split(" ")
      .map((animal) => project.play([`The ${animal}.`], { prompt: animal })),
  );
  const ui = await openTerminal([], { project, args: ["--resume"], ready: "Type to filter" });
  ui.enter("gnu");
  await ui.sees("The gnu.");
  ui.enter("/exit");
  expect(await ui.ended).toBe(0);
  const [, id] = /snaffle --resume (\w+)/.exec(ui.screen());
  expect((await project.snaffle(["sessions", "show", id])).stdout).toContain("The gnu.");
});

test("--trust does not follow the user into another folder's session", async () => {
  const project = createProject();
  project.put("~/other/.snaffle/config.toml", 'verify = "touch checked"\n');
  await project.play([], { prompt: "elsewhere", cwd: project.path("~/other") });
  const ui = await openTerminal([], { project, args: ["--trust"] });
  ui.enter("/sessions");
  await ui.sees(/elsewhere .*~\/other/);
  ui.type(KEYS.enter);
  await ui.sees(/touch checked[^]*enter confirms/);
  expect(project.has("~/other/checked")).toBe(false);
});

test("Esc Esc rewinds, and the message returns to the editor", async () => {
  const ui = await openTerminal();
  await say(ui, "first", "One.");
  await say(ui, "second", "Two.");
  ui.type("\x1b\x1b");
  await ui.sees(/❯ .*second/);
  ui.type(KEYS.enter);
  await ui.sees(/─\n› second\n─/);
  expect(ui.screen()).not.toContain("Two.");
  await say(ui, " again", "Three.");
  expect(ui.said()).toEqual(["first", "second again"]);
});

test("/export writes Markdown and overwrites nothing, and /copy reaches the terminal's clipboard", async () => {
  const ui = await openTerminal([write("a.txt", "a\n"), bash("echo '```'"), "Run:\n```sh\nmake\n```"]);
  ui.enter("go");
  await ui.sees("Done ·");
  ui.enter("/export a.txt");
  await ui.sees("a.txt exists already");
  ui.enter("/export notes/talk.md");
  await ui.sees("Saved");
  expect(ui.project.text("a.txt")).toBe("a\n");
  expect(ui.project.text("notes/talk.md")).toMatch(
    /## User\n\ngo\n\n## snaffle\n[^]*```diff\n.*\n\+a\n[^]*````\n\$ echo '```'\n```\n````\n\nRun:/,
  );
  ui.enter("/copy code");
  await ui.sees("1 line");
  expect(ui.output).toContain(`\x1b]52;c;${btoa("make")}\x07`);
});

test("the theme suits the terminal, and one from a file is checked and remembered", async () => {
  const dark = await openTerminal();
  const { project } = dark;
  const light = await openTerminal([], { project, light: true });
  await expect.poll(() => light.cell("snaffle").getFgColor()).not.toBe(dark.cell("snaffle").getFgColor());

  project.put("~/.snaffle/themes/bad.json", '{ "colors": { "acent": "#ff0000" } }');
  project.put(
    "~/.snaffle/themes/mine.json",
    '\ufeff{ "banner": "Stables", // mine\r\n"colors": { "accent": "#ff0000" } }',
  );
  dark.enter("/theme bad");
  await dark.sees(/Did\s+you\s+mean\s+accent/);
  dark.enter("/theme mine");
  await dark.sees("Theme: mine");
  const next = await openTerminal([], { project, ready: "Stables" });
  expect(next.cell("Stables").getFgColor()).toBe(0xff0000);
  expect(next.all().match(/snaffle |Stables/g)).toEqual(["Stables"]);
});

test("NO_COLOR leaves every colour out", async () => {
  const ui = await openTerminal([write("a.js", "const a = 1;\n"), "`a`\n```js\nlet b = 2;\n```"], {
    env: { NO_COLOR: "1" },
  });
  ui.enter("go");
  await ui.sees("Done ·");
  ui.type(ctrl("o"));
  await ui.sees("esc closes");
  expect(ui.output).not.toMatch(/\x1b\[(\d+;)*[349][0-8][;m]/);
});
