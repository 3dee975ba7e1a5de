import sharp from "sharp";
import { expect, test } from "vitest";
import { bash, call, createProject, edit, read, until } from "../support/project.ts";
import { checkPage, eventually, openWeb, say, seen } from "./support.ts";

const REPLY = `## Fixed

\`total\` ignored each item's **quantity** &amp; more.

1. Multiply
2. Check

\`\`\`js
const sum = total([{ price: 120, quantity: 2 }]); // 240
\`\`\`

| Case | Total |
|-|-:|
| two apples | 240 |`;
const png = await sharp({ create: { width: 60, height: 40, channels: 3, background: "teal" } })
  .png()
  .toBuffer();
const todos = [
  { content: "Find the fault", status: "completed" },
  { content: "Mend the total", status: "in_progress" },
];

test("a task is started, approved from the keyboard, read and rated", async () => {
  const project = createProject();
  project.put("cart.js", "export const total = (items) =>\n  items.reduce((sum, item) => sum + item.price, 0);\n");
  project.commit();
  const { page } = await openWeb(
    [
      { thinking: "The sum may be wrong.", calls: [read("cart.js"), call("todo", { todos })] },
      edit("cart.js", "item.price,", "item.price * item.quantity,"),
      bash("echo checked > log.txt; echo 'two apples: 240'"),
      REPLY,
    ],
    { project },
  );
  await page.getByRole("button", { name: "New session in work" }).click();
  await page.getByRole("button", { name: "Mode: ask" }).click();
  await page.getByRole("button", { name: /^manual/ }).click();
  await page.getByRole("button", { name: "Mode: manual" }).waitFor();
  await checkPage(page, "new");
  await say(page, "The cart's total is wrong. Fix it.");

  const approval = page.getByRole("form", { name: "Allow this edit call?" });
  await approval.getByText("quantity").waitFor();
  await seen(page, "Plan, 1 of 2 done: Mend the total");
  await checkPage(page, "approval");
  expect(project.text("cart.js")).not.toContain("quantity");
  // A question must not take the keys from someone who is typing.
  expect(await page.evaluate(() => document.activeElement.id)).toBe("message");
  for (const key of ["Shift+Tab", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page
    .getByRole("form", { name: "Allow this bash call?" })
    .getByRole("button", { name: /^Allow once/ })
    .click();

  await page.getByRole("link", { name: "Review 2 changed files" }).waitFor();
  expect([project.text("cart.js"), project.text("log.txt")]).toEqual([
    expect.stringContaining("quantity"),
    "checked\n",
  ]);
  await seen(page, "total ignored each item's quantity & more.");
  await page.getByRole("cell", { name: "240" }).waitFor();
  await page.locator(".prose .code span[style]").first().waitFor();
  await page.getByRole("button", { name: "Bad" }).click();
  await page.getByLabel("Note").fill("No test was added");
  await page.keyboard.press("Enter");
  await seen(page, "Your note: No test was added");
  const ended = project.events().find(({ type }) => type === "turn.ended");
  expect(project.events().at(-1)).toMatchObject({
    type: "turn.rated",
    turn: ended.seq,
    rating: "down",
    note: "No test was added",
  });
  await page.reload();
  await page.getByRole("button", { name: "Bad", pressed: true }).waitFor();
  await checkPage(page, "conversation");
});

test("text from a model, a tool or a file stays text, and loads nothing", async () => {
  const markup =
    '<img src="http://pictures.example/a.png" onerror="document.title=1"><script>document.title=2</script>';
  const project = createProject();
  project.put("a.html", markup);
  const reply = `${markup}\n\n![chart](http://pictures.example/b.png) [run](javascript:alert(1)) [site](https://site.example)\n\n\`\`\`html\n${markup}\n\`\`\``;
  const { page, session } = await openWeb([bash("cat a.html"), reply], { project });
  await session();
  await say(page, markup);
  await seen(page, "[picture: chart]");
  await page.locator(".prose .code span[style]").first().waitFor();
  const feed = page.getByRole("region", { name: "Conversation" });
  expect((await feed.innerText()).split(markup)).toHaveLength(5);
  expect(await feed.locator("img, script").count()).toBe(0);
  expect(await feed.getByRole("link").evaluateAll((links) => links.map(({ protocol }) => protocol))).toEqual([
    "http:",
    "https:",
  ]);
  expect(await page.title()).toBe("snaffle");
});

test("a reply that repeats itself without end is shown as it is written", async () => {
  const loops = ["*a ".repeat(15_000), "> ".repeat(5000)];
  const { page, session } = await openWeb(loops);
  const { run } = await session();
  for (const _ of loops) await run("Go");
  await eventually(() => page.locator(".prose").allTextContents()).toEqual([
    expect.stringContaining(loops[0].trim()),
    loops[1],
  ]);
});

test("the composer completes, attaches, and leaves an input method's Enter alone", async () => {
  const project = createProject();
  project.put("docs/guide.md", "The guide's words.\n");
  const { page, model, session } = await openWeb([], { project });
  await session();
  const box = page.getByLabel("Message");
  await box.pressSequentially("Read @gui");
  await page.getByRole("option", { name: "docs/guide.md" }).waitFor();
  await checkPage(page, "completion");
  await page.keyboard.press("Tab");

  const browser = await page.context().newCDPSession(page);
  await browser.send("Input.imeSetComposition", { text: "にほん", selectionStart: 3, selectionEnd: 3 });
  await browser.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 13 });
  await browser.send("Input.insertText", { text: "日本" });
  // Safari ends the composition first.
  await browser.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  expect(await box.inputValue()).toBe("Read @docs/guide.md 日本");

  await box.evaluate(
    (element, bytes) => {
      const carrying = (name, type) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], name, { type }));
        return data;
      };
      element.dispatchEvent(new ClipboardEvent("paste", { clipboardData: carrying("pasted.png", "image/png") }));
      for (const dataTransfer of [carrying("dropped.png", "image/png"), carrying("a.zip", "application/zip")])
        element.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    },
    [...png],
  );
  await seen(page, "a.zip is not a picture or a PDF");
  await page.getByRole("link", { name: "Home" }).click();
  await page.getByRole("searchbox").waitFor();
  await page.goBack();
  for (const name of ["Remove pasted.png", "Remove dropped.png"]) await page.getByRole("button", { name }).waitFor();
  await box.press("Enter");
  await page.getByRole("button", { name: "Good" }).waitFor();
  expect(model.requests).toHaveLength(1);
  expect(model.requests[0].text).toMatch(/日本[^]*The guide's words/);
  expect(model.requests[0].blocks.filter(({ kind }) => kind === "media")).toHaveLength(2);
  await until(() =>
    page
      .locator(".said img")
      .first()
      .evaluate((image) => image.naturalWidth === 60),
  );
  const picture = page.getByRole("button", { name: "pasted.png", exact: true });
  await picture.click();
  expect(await picture.getAttribute("aria-pressed")).toBe("true");

  await box.pressSequentially("/contex");
  await page.getByRole("option", { name: /^\/context/ }).click();
  await page.locator(".shares").waitFor();
  await checkPage(page, "command");
  await say(page, "/nonsense now");
  await seen(page, "There is no command /nonsense");
  expect(await box.inputValue()).toBe("/nonsense now");
});

test("a run is steered and stopped, then rewound, renamed and forked", async () => {
  const question = { question: "Which colour?", choices: ["Red", "Blue"] };
  const { page, project, model, session } = await openWeb([call("ask", question), bash("echo begun; sleep 600")]);
  const { id, heard } = await session();
  await say(page, "First");
  await page.getByRole("form", { name: "Which colour?" }).waitFor();
  await say(page, "Use tabs");
  await page.locator("[type=file]").setInputFiles({ name: "teal.png", mimeType: "image/png", buffer: png });
  await page.getByRole("button", { name: "Remove teal.png" }).waitFor();
  await say(page, "Never mind this");
  await page.locator(".queued", { hasText: "Never mind" }).getByRole("button", { name: "Take back" }).click();
  await eventually(() => page.getByLabel("Message").inputValue()).toBe("Never mind this");
  await page.getByRole("button", { name: "Remove teal.png" }).click();
  await checkPage(page, "question");
  await page.getByRole("button", { name: "Blue" }).click();
  await page.locator(".output", { hasText: "begun" }).waitFor();
  expect(model.requests[1].text).toMatch(/Blue[^]*Use tabs/);
  expect(model.requests[1].text).not.toContain("Never mind");
  await page.getByLabel("Message").fill("");
  await page.keyboard.press("Escape");
  expect((await heard("turn.ended")).outcome).toBe("interrupted");

  await say(page, "Second");
  await seen(page, "Done.");
  await page.getByRole("button", { name: "Rewind" }).click();
  await page.getByRole("button", { name: "Second" }).click();
  await eventually(() => page.getByLabel("Message").inputValue()).toBe("Second");
  await eventually(() => page.locator(".said").allInnerTexts()).toEqual(["First", "Use tabs"]);
  await page.getByRole("button", { name: "Profile: build" }).click();
  await page.getByRole("button", { name: /^plan/ }).click();
  await page.getByRole("button", { name: "Profile: plan" }).waitFor();
  await page.getByRole("button", { name: /^Model:/ }).click();
  await page.getByRole("form", { name: "Model for this session" }).getByRole("textbox").fill("anthropic/other-model");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Model: other-model" }).waitFor();
  await page.getByRole("button", { name: "Rename" }).click();
  await page.getByLabel("Your answer").fill("Colours");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Colours" }).waitFor();

  await page.getByRole("button", { name: "Fork" }).click();
  await page.getByRole("link", { name: "Original" }).waitFor();
  await say(page, "In the fork");
  await seen(page, "Done.");
  expect(project.events()[0].forkOf).toBe(id);
  expect(await page.locator(".said").allInnerTexts()).toEqual(["First", "Use tabs", "In the fork"]);
});
