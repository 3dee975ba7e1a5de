import { expect, test } from "vitest";
import { bash, createProject, ctrl, edit, held, KEYS, openTerminal, read, until } from "./support.ts";

const numbered = (length, line) => Array.from({ length }, (_, index) => line(index + 1));
const FULL_CLEAR = /\x1b\[[23]J|\x1bc/;

test("a reply is drawn as Markdown, with code highlighted and starting in the first column", async () => {
  const ui = await openTerminal([
    {
      thinking: `Where to begin?\n${"Long thoughts. ".repeat(20)}The last thought.`,
      text: "# Plan\n\n- **one** thing\n\n```py\ndef total():\n    return 1\n```\n",
    },
  ]);
  ui.enter("go");
  await ui.sees("Done ·");
  expect(ui.screen()).toMatch(
    /^› go\n\n∴ Where to begin\? .*…\n\nPlan\n\n• one thing\n\ndef total\(\):\n {4}return 1\n\nDone/m,
  );
  expect(ui.cell("one thing").isBold()).toBeTruthy();
  expect(ui.cell("def").getFgColor()).not.toBe(ui.cell("total").getFgColor());
  ui.type(ctrl("o"));
  await ui.sees("last thought.");
});

test("an edit's card marks the words that changed, and the turn ends with the files", async () => {
  const project = createProject();
  project.put("cart.ts", "const a = 1;\nexport const total = price + tax;\n");
  const ui = await openTerminal([read("cart.ts"), edit("cart.ts", "price + tax", "price + duty")], { project });
  ui.enter("go");
  await ui.sees("Done ·");
  expect(ui.screen()).toMatch(/● read cart.ts {2}2 lines\n● edit cart.ts {2}\+1 -1\n/);
  expect(ui.screen()).toMatch(/2 - export const total = price \+ tax;\n {2}2 \+ export const total = price \+ duty;/);
  expect(ui.cell("duty").getBgColor()).not.toBe(ui.cell("price").getBgColor());
  expect(ui.screen()).toContain("changed cart.ts");
});

test("a command's output shows as it runs, is folded to its end, and Ctrl+O has all of it", async () => {
  const ui = await openTerminal([bash("seq 101 140; until [ -e go ]; do sleep 0.05; done")]);
  ui.enter("go");
  await ui.sees(/ {2}140\n\n. Running bash/);
  ui.project.put("go", "");
  await ui.sees("Done ·");
  const folded = ui.screen();
  expect(folded).toContain("36 earlier lines");
  ui.type(ctrl("o"), "g");
  await ui.sees(/101\n {2}102/);
  ui.type("q");
  await expect.poll(ui.screen).toBe(folded);
});

test("a reply taller than the window streams without a clear, and leaves the reader where they scrolled", async () => {
  const lines = numbered(150, (n) => `line ${n} of the reply`);
  const text = [...lines.slice(0, 50), "```js", ...lines.slice(50, 100), "```", ...lines.slice(100)].join("\n");
  const reply = held({ text, paceMs: 2 });
  const ui = await openTerminal([numbered(40, (n) => `- earlier ${n}`).join("\n"), reply]);
  ui.enter("first");
  await ui.sees("Done ·");
  ui.enter("second");
  await ui.sees("Thinking");
  ui.terminal.scrollToTop();
  reply.release();
  await ui.sees(/line 150 of the reply\n\nDone/);
  expect(ui.output).not.toMatch(FULL_CLEAR);
  expect(ui.terminal.buffer.active.viewportY).toBe(0);
  expect(ui.all().match(/line \d+ of the reply/g)).toEqual(lines);
  expect(ui.all().match(/esc interrupts|Say what to do/g)).toHaveLength(1);
});

test("a key costs the same bytes after a long history as after a short one", async () => {
  const ui = await openTerminal(["Short.", numbered(2000, (n) => `- item ${n}`).join("\n")]);
  async function bytesForKey(lastWords) {
    ui.enter("go");
    await ui.sees(new RegExp(`${lastWords}\n\nDone[^]*cache`));
    ui.type("a");
    await ui.sees(/^› a$/m);
    ui.type("b");
    await ui.sees(/^› ab$/m);
    return ui.output.split("\x1b[?2026h").findLast((frame) => frame.includes(" ab")).length;
  }
  const short = await bytesForKey("Short.");
  expect(short).toBeLessThan(150);
  expect(await bytesForKey("item 2000")).toBe(short);
});

test("the window shrinks to 5 columns while CJK and emoji stream, and widening restores the view", async () => {
  const lines = numbered(60, (n) => `- 第${n}行は日本語です 😀 and words`);
  const ui = await openTerminal([{ text: `${lines.join("\n")}\n\n| 表 | 😀 |\n|-|-|\n| 一 | 二 |`, paceMs: 10 }]);
  ui.enter("go");
  ui.type("下書き😀");
  await until(() => ui.all().includes("第2行"));
  ui.resize(5);
  await until(() => ui.project.events().at(-1).type === "turn.ended");
  await ui.sees(/^Done/m);
  const buffer = ui.terminal.buffer.active;
  expect(numbered(24, (row) => buffer.getLine(buffer.baseY + row - 1).isWrapped)).not.toContain(true);
  ui.resize(80);
  await ui.sees(/• 第59行は日本語です 😀 and words\n• 第60行は日本語です 😀 and words\n[^]*─{80}\n› 下書き😀\n─{80}\n/);
  expect(ui.screen().match(/Done ·/g)).toHaveLength(1);
  expect(ui.output).not.toMatch(FULL_CLEAR);
});

test("text from the model and from tools cannot drive the terminal", async () => {
  const project = createProject();
  const hostile = "a\x1b]0;owned\x07b\x1b[2Jc\x1b]52;c;b3duZWQ=\x07d\x9b2Je\x1b_pi:c\x07";
  project.put("log.txt", `${hostile}\n`);
  const ui = await openTerminal(
    [
      {
        thinking: hostile,
        text: `${hostile} &#27;[2J [x](http://a/\x1b[2J)\n\`\`\`sh\n${hostile}\n\`\`\``,
        calls: [bash("cat log.txt"), read(hostile), { name: "x\x1b[2J", args: {} }],
      },
    ],
    { project },
  );
  ui.enter("go");
  await ui.sees(/Done ·|Failed/);
  ui.type(ctrl("o"), "g");
  await ui.sees("esc closes");
  expect(ui.screen()).toContain("abcd");
  expect(ui.output).not.toMatch(/\x1b\]0;owned|\x1b\]52|\x1b\[2J|\x9b|\x1b_/);
});

test("Markdown that is nested without end is shown as it is", async () => {
  const ui = await openTerminal([`${">".repeat(5000)} deep\n\n${"*a_[".repeat(100)}\n\n**The end**`]);
  ui.enter("go");
  await ui.sees("Done ·");
  expect(ui.screen()).toMatch(/>>> deep\n[^]*\nThe end\n/);
});

test("a table that would take minutes to lay out is shown as it is, and what follows it is shown too", async () => {
  const table = `${"|a".repeat(9000)}|\n${"|-".repeat(9000)}|\n${"|b\n".repeat(5000)}`;
  const ui = await openTerminal([`${table}\nThe end`]);
  ui.enter("go");
  await ui.sees("Done ·");
  expect(ui.screen()).toMatch(/^\|b\n\nThe end\n/m);
});

test("the status line has the mode, model, branch and cost, and warns as the context fills", async () => {
  const ui = await openTerminal([], { window: 20_000, cols: 100 });
  await ui.sees(/ask · claude-sonnet-4-6 · main · (no )?sandbox/);
  const calm = ui.cell("context").getFgColor();
  ui.model.steps.push("word ".repeat(11_000));
  ui.enter("go");
  await ui.sees(/context 7\d% · cache \d+% · \$0\.\d+/);
  expect(ui.cell("context").getFgColor()).not.toBe(calm);
});

test("a reply that breaks off is marked, and its retry is shown once", async () => {
  const ui = await openTerminal([
    { text: numbered(30, (n) => `- lost ${n}`).join("\n"), drop: true },
    "The whole reply.",
  ]);
  ui.enter("go");
  await ui.sees("Done ·");
  expect(ui.all()).toMatch(/lost 1\n[^]*broke off[^]*The whole reply/);
  expect(ui.all().match(/The whole reply/g)).toHaveLength(1);
});

test("a resumed session shows its end, and Ctrl+O reaches its start", async () => {
  const project = createProject();
  await project.play([numbered(700, (n) => `- item ${n}`).join("\n")], { prompt: "the first words" });
  const ui = await openTerminal([], { project, args: ["--continue"], ready: "item 700" });
  expect(ui.all()).toContain("earlier messages");
  expect(ui.all()).not.toContain("the first words");
  ui.type(ctrl("o"), KEYS.home);
  await ui.sees("the first words");
});
