import { readdirSync, readFileSync, statSync } from "node:fs";
import sharp from "sharp";
import { expect, test } from "vitest";
import { attempt } from "../../src/base/attempt.ts";
import { bash, createProject, ctrl, held, KEY, KEYS, openTerminal, pasted, until, write } from "./support.ts";

const LONG = Array.from({ length: 400 }, (_, index) => `\tline ${index}`).join("\n");

test("a message can have several lines, and a short paste keeps its tabs", async () => {
  const ui = await openTerminal();
  ui.enter(`one${ctrl("j")}two\\${KEYS.enter}three\x1b[13;2u${pasted("all:\n\tcc main.c")}`);
  await ui.sees("Done ·");
  expect(ui.said()).toEqual(["one\ntwo\nthree\nall:\n\tcc main.c"]);
});

test.each([
  [
    "an approval",
    async (ui, step) => {
      step.release();
      await ui.sees("tab answers");
      ui.type(KEYS.tab, KEYS.enter);
      await ui.sees("Done ·");
    },
  ],
  [
    "a completion",
    async (ui) => {
      ui.type(" @READ");
      await ui.sees("❯ README.md");
      ui.type(KEYS.tab);
    },
  ],
  ["a look through history", (ui) => ui.type(ctrl("a"), KEYS.up, KEYS.down)],
  ["being cut and put back", (ui) => ui.type(ctrl("u"), ctrl("y"))],
  [
    "being queued and taken back",
    async (ui) => {
      ui.type(KEYS.enter);
      await ui.sees("1 queued");
      ui.type(KEYS.up);
      await ui.sees("[pasted 400 lines]");
    },
  ],
])("a folded paste reaches the model whole after %s", async (_, meanwhile) => {
  const project = createProject();
  project.put("README.md", "hello\n");
  const step = held(write("a.txt", "a"));
  const ui = await openTerminal([step], { project, args: ["--manual"] });
  ui.enter("start");
  await ui.sees("Thinking");
  ui.type("see ", pasted(LONG));
  await ui.sees("› see [pasted 400 lines]");
  await meanwhile(ui, step);
  ui.type(KEYS.enter);
  await until(() =>
    project
      .events()
      .findLast(({ type }) => type.startsWith("input"))
      ?.parts?.[0].text.startsWith("see"),
  );
  step.release();
  if (!project.has("a.txt")) {
    await ui.sees("enter confirms");
    ui.type(KEYS.enter);
  }
  await until(() => ui.said().some((text) => text.includes(`see ${LONG}`)));
  expect(ui.model.requests.at(-1).text).not.toContain("[pasted");
});

test("a folded paste is recalled whole, in this run and the next, and one key deletes it", async () => {
  const ui = await openTerminal(["First.", "Second."]);
  ui.enter(`a${pasted(LONG)}b${pasted(LONG)}${KEYS.backspace}`);
  await ui.sees("First.");
  ui.enter(KEYS.up);
  await ui.sees("Second.");
  expect(ui.said()).toEqual([`a${LONG}b`, `a${LONG}b`]);
  const next = await openTerminal([], { project: ui.project });
  next.enter(KEYS.up);
  await next.sees("Done ·");
  expect(next.said()).toEqual([`a${LONG}b`]);
});

test("a long line shows the request at its end, and comes back folded in the next run", async () => {
  const data = "0123456789".repeat(3000);
  const ui = await openTerminal();
  ui.enter(`${pasted(data)} What is this?`);
  await ui.sees(/more characters \(ctrl\+o\)\n[^]*What\s+is\s+this\?[^]*Done ·/);
  const next = await openTerminal([], { project: ui.project });
  next.type(KEYS.up);
  await next.sees("[pasted 30014 characters]");
  next.type(KEYS.enter);
  await next.sees("Done ·");
  expect(next.said()).toEqual([`${data} What is this?`]);
});

test("a paste that begins with ! or / out of sight is a message, and so is a picture in Markdown", async () => {
  const ui = await openTerminal(["One.", "Two.", "Three."]);
  const texts = [`!touch ran\n${LONG}`, `/yolo\n${LONG}`, "![a](b.png)"];
  for (const [index, text] of texts.entries()) {
    ui.enter(pasted(text));
    await until(() => ui.model.requests.length > index);
  }
  expect(ui.said()).toEqual(texts);
});

test("history is private, holds no known secret, and can be searched", async () => {
  const ui = await openTerminal(["One.", "Two.", "Three."]);
  for (const [text, reply] of [
    [`my key is ${KEY}`, "One."],
    [" off the record", "Two."],
    ["the last", "Three."],
  ]) {
    ui.enter(text);
    await ui.sees(reply);
  }
  await until(() => ui.project.text("~/.snaffle/history.jsonl").includes("the last"));
  expect(ui.project.text("~/.snaffle/history.jsonl")).not.toMatch(new RegExp(`${KEY}|off the record`));
  expect(statSync(ui.project.path("~/.snaffle/history.jsonl")).mode & 0o077).toBe(0);
  ui.type(ctrl("r"));
  await ui.sees("Type to filter");
  ui.enter("key");
  await ui.sees(/─\n› my key is \[secret:\w+\]\n─/);
});

test("what is typed during a turn steers its next step", async () => {
  const step = held(bash("true"));
  const ui = await openTerminal([step]);
  ui.enter("start");
  await ui.sees("Thinking");
  ui.enter("use tabs");
  await ui.sees("1 queued");
  step.release();
  await ui.sees("Done ·");
  expect(ui.model.requests).toHaveLength(2);
  expect(ui.said()).toEqual(["start", "use tabs"]);
});

test.each([
  ["Escape", "\x1b"],
  ["Ctrl+C", ctrl("c")],
  ["Ctrl+C on a Cyrillic layout, with the extended keyboard protocol", "\x1b[1089::99;5u\x1b[1089::99;5:3u"],
  ["the same where the terminal names no Latin key", "\x1b[1089;5u"],
])("%s interrupts, and what was queued returns to the editor", async (_, key) => {
  const ui = await openTerminal([held("never")]);
  ui.type("\x1b[?7u");
  ui.enter("start");
  await ui.sees("Thinking");
  ui.enter("later");
  await ui.sees("1 queued");
  ui.type(key);
  await ui.sees(/Interrupted[^]*─\n› later\n─/);
  expect(ui.code).toBeUndefined();
});

test("Ctrl+C clears the draft and then exits, and ? lists the keys", async () => {
  const ui = await openTerminal();
  ui.type("?");
  await ui.sees(/esc esc +rewind/);
  ui.type("why?");
  await ui.sees("› why?");
  ui.type(ctrl("c"));
  await ui.sees(/Say what to do[^]*ctrl\+c again exits/);
  ui.type(ctrl("c"));
  expect(await ui.ended).toBe(0);
  expect(ui.project.logs()).toEqual([]);
});

test("@ completes paths that are not ignored, and a mentioned file reaches the model", async () => {
  const project = createProject();
  project.put("app/[shop]/(admin)/my page.tsx", "the page's text\n");
  project.put("built/page.js", "");
  project.put("notes.txt", "the note's text\n");
  project.put(".gitignore", "built\n");
  const ui = await openTerminal([], { project });
  ui.type("Read @page");
  await ui.sees("❯ app/[shop]/(admin)/my page.tsx");
  expect(ui.screen()).not.toContain("built/");
  ui.type(KEYS.enter);
  ui.enter("and @notes.txt, not @types/node!");
  await ui.sees("Done ·");
  expect(ui.said()[0]).toBe('Read @"app/[shop]/(admin)/my page.tsx" and @notes.txt, not @types/node!');
  expect(ui.model.requests[0].text).toMatch(/the page's text[^]*the note's text/);
  expect(ui.screen()).not.toContain("not attached");
});

test("a mention of a file that a rule denies is not read", async () => {
  const project = createProject();
  project.put("private/plan.txt", "the plan's text\n");
  const ui = await openTerminal([], {
    project,
    args: ["--disallowedTools", "Read(private/**)", "See @private/plan.txt"],
    ready: "Done",
  });
  expect(ui.screen()).toContain("@private/plan.txt was not attached");
  expect(ui.model.requests[0].text).not.toContain("the plan's text");
});

test("a dropped picture is attached, and so is one named by /image", async () => {
  const project = createProject();
  project.put(
    "my shot.png",
    await sharp({ create: { width: 8, height: 8, channels: 3, background: "red" } })
      .png()
      .toBuffer(),
  );
  const ui = await openTerminal([], { project });
  ui.enter("/image my shot.png");
  await ui.sees("› [image: my shot.png]");
  ui.enter(pasted(project.path("my shot.png").replace(" ", "\\ ")));
  await ui.sees("Done ·");
  expect(ui.model.requests[0].blocks.filter(({ kind }) => kind === "media")).toHaveLength(2);
});

test("Ctrl+G hands the draft to $EDITOR", async () => {
  const project = createProject();
  project.put("~/editor", '#!/bin/sh\n[ -t 0 ] && printf " %s\\r\\n" "$1" >> "$2"\n', 0o755);
  const ui = await openTerminal([], { project, env: { EDITOR: `${project.path("~/editor")} edited` } });
  ui.type("draft", ctrl("g"));
  await ui.sees("› draft edited");
  ui.type(KEYS.enter);
  await ui.sees("Done ·");
  expect(ui.said()).toEqual(["draft edited"]);
});

test("!command loses nothing from the end of a flood, and Ctrl+C stops the command alone", async () => {
  const ui = await openTerminal();
  ui.enter("!seq 100000");
  await ui.sees(/^100000\n[^]*Say what to do/m);
  ui.enter("!echo waiting; exec sleep 100");
  await ui.sees(/^waiting$/m);
  ui.type(ctrl("c"));
  await ui.sees(/Exit code 130[^]*Say what to do/);
  ui.enter("well?");
  await ui.sees("Done ·");
  expect(ui.said().join("\n")).toMatch(/\n1\n2\n[^]*left out\]\n[^]*\n100000\n/);
});

test("!command has a terminal and the user's environment, and its output joins the context", async () => {
  const project = createProject();
  project.put("notes.txt", "the note's text\n");
  const ui = await openTerminal([], { project, env: { GREETING: "hello" } });
  ui.enter(`!test -t 0 && printf 'name? ' && read name && echo "$GREETING $name $SNAFFLE_API_KEY" @notes.txt; exit 3`);
  await ui.sees(/^name\?/m);
  ui.enter("Ada");
  await ui.sees(/Exit code 3[^]*Say what to do/);
  expect(ui.model.requests).toEqual([]);
  ui.enter("what happened?");
  await ui.sees("Done ·");
  expect(ui.model.requests[0].text).toMatch(/hello Ada \[secret:\w+\] @notes.txt\nExit code 3\nwhat happened\?/);
  expect(ui.model.requests[0].text).not.toContain("the note's text");
});

test.runIf(process.platform === "linux")(
  "the terminal of a !command is no descriptor that a child could inherit",
  async () => {
    const ui = await openTerminal();
    ui.enter("!echo waiting; read line");
    await ui.sees(/^waiting$/m);
    // Only the master side has an index. Those of the emulator may have come down to snaffle.
    const descriptors = `/proc/${ui.child.pid}/fdinfo`;
    const masters = () =>
      readdirSync(descriptors).filter((name) =>
        attempt(() => readFileSync(`${descriptors}/${name}`, "utf8"))?.includes("tty-index"),
      );
    const during = masters();
    ui.enter("");
    await ui.sees(/waiting[^]*Say what to do/);
    expect(during).toEqual(masters());
  },
);
