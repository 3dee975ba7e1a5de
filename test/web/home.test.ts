import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readStretch } from "../../src/servers/web/stretch.ts";
import { bash, createProject, read, until } from "../support/project.ts";
import { KEYS, openTerminal } from "../terminal/support.ts";
import { checkPage, eventually, openWeb, say, seen } from "./support.ts";

test("the inbox gathers what waits, notifies, and takes the answer", async () => {
  const { page, project, daemon, client } = await openWeb([bash("touch made.txt")]);
  await page.addInitScript(() => {
    globalThis.notified = [];
    document.hasFocus = () => false;
    globalThis.Notification = class extends EventTarget {
      static permission = "granted";
      close() {}
      constructor(title, { body }) {
        super();
        globalThis.notified.push(`${title}: ${body}`);
      }
    };
  });
  await page.reload();
  await seen(page, "Nothing waits for you.");
  await checkPage(page, "home-empty");
  await client.call("agents.create", { name: "gardener", workspace: project.workspace });
  const session = await daemon.session({ attended: true, settings: { permission: "manual" } });
  const ended = session.run("Make the file");
  const inbox = page.getByRole("region", { name: "Inbox" });
  await inbox.getByText("touch made.txt").waitFor();
  await page
    .getByRole("region", { name: "Agents" })
    .getByRole("link", { name: /gardener/ })
    .waitFor();
  expect(await page.title()).toBe("(1) snaffle");
  await checkPage(page, "home");
  await inbox.getByRole("button", { name: /^Allow once/ }).click();
  await ended;
  expect(project.has("made.txt")).toBe(true);
  await seen(page, "Nothing waits for you.");
  await eventually(() => page.evaluate(() => globalThis.notified)).toEqual([
    "Make the file: bash touch made.txt",
    "Make the file: The agent has stopped.",
  ]);

  await page.getByRole("button", { name: "Another folder" }).click();
  await page.getByRole("textbox", { name: "Folder" }).fill(project.path("missing"));
  await page.keyboard.press("Enter");
  await seen(page, "is not a folder");
  await checkPage(page, "folder");
});

test("the inbox shows a terminal's question, and a double click answers only one approval", async () => {
  const { page, project, daemon } = await openWeb([bash("touch one"), bash("touch two")]);
  const inbox = page.getByRole("region", { name: "Inbox" });
  const terminal = await openTerminal([bash("touch there")], { project, args: ["--manual"] });
  terminal.enter("Make it");
  await inbox.getByText("touch there").waitFor();
  await terminal.sees("enter confirms");
  terminal.type(KEYS.enter);
  await seen(page, "Nothing waits for you.");

  for (const name of ["one", "two"]) {
    const session = await daemon.session({ attended: true, settings: { permission: "manual" } });
    await session.call("session.send", { text: "Make a file", inputId: name });
    await inbox.getByText(`touch ${name}`).waitFor();
  }
  await inbox.getByRole("button", { name: "Allow once" }).last().click({ trial: true });
  const wasArmed = await inbox.evaluate((element) => {
    const [first, second] = element.querySelectorAll("button.primary");
    first.click();
    return new Promise((resolve) =>
      new MutationObserver(() => first.isConnected || resolve(second.ariaDisabled !== "true")).observe(element, {
        childList: true,
      }),
    );
  });
  expect(wasArmed).toBe(false);
});

test("a terminal's session is found, watched without being taken, and carried on", async () => {
  const { page, project, client } = await openWeb(["From the browser."]);
  await project.play(["Nothing here."], { prompt: "Another matter" });
  let finish;
  const held = new Promise((resolve) => (finish = resolve));
  const run = await project.begin([{ text: "The pelican flies.", calls: [bash("true")] }, () => held], {
    prompt: "Name a bird",
  });
  await until(() => run.requests.length === 2);
  await page.keyboard.press("ControlOrMeta+k");
  await until(() => page.evaluate(() => document.activeElement.id === "search"));
  await page.keyboard.type("PELICAN");
  const found = page.getByRole("region", { name: "Sessions" }).getByRole("link");
  await eventually(() => found.allInnerTexts()).toEqual([expect.stringMatching(/Name a bird[^]*The pelican flies/)]);
  await found.click();
  await page.getByLabel("Message").fill("And another");
  await seen(page, "Another snaffle has this session");
  await checkPage(page, "watching");
  finish("It has landed.");
  await seen(page, "It has landed.");
  await run.ended;
  expect((await client.call("daemon.status", {})).sessions).toEqual([]);

  await say(page, "And another");
  await seen(page, "From the browser.");
  expect(project.logs()).toHaveLength(2);
});

test("on a phone the menu leads everywhere, and a session that is not there says so", async () => {
  const { page, visit } = await openWeb();
  await page.setViewportSize({ width: 390, height: 800 });
  await page.getByRole("button", { name: "Menu" }).click();
  await page.getByRole("button", { name: "Theme: auto" }).click();
  await page.getByRole("button", { name: "Theme: light" }).click();
  await checkPage(page, "menu");
  await page.setViewportSize({ width: 390, height: 800 });
  await page.getByRole("link", { name: "Home" }).click();
  await page.getByRole("searchbox").waitFor();
  await visit("s", "nothing");
  await page.reload();
  await seen(page, "There is no session nothing.");
  expect(await page.evaluate(() => getComputedStyle(document.body).colorScheme)).toBe("dark");
});

test("a long session opens at its end, and scrolls back to its start without what was rewound", async () => {
  const project = createProject();
  const reads = (name) =>
    Array.from({ length: 70 }, (_, index) => (project.put(`${name}${index}`, `${index}\n`), read(`${name}${index}`)));
  const { page, daemon, visit } = await openWeb([...reads("kept"), "One.", ...reads("gone"), "Two.", "Three."], {
    project,
  });
  const session = await daemon.session({ attended: true });
  for (const text of ["First", "Second"]) await session.run(text);
  const rewinding = session.call("session.command", { name: "rewind", argument: "" });
  const { id, question } = await session.heard("question.asked");
  await session.call("session.answer", { questionId: id, answer: { choice: question.choices[0].id } });
  await rewinding;
  await session.run("Third");

  await visit("s", session.id);
  await seen(page, "Three.");
  expect(await page.locator(".fold").count()).toBeLessThan(50);
  const feed = page.getByRole("region", { name: "Conversation" });
  await page.getByLabel("Message").fill("A draft\nof a few\nlines");
  await page.keyboard.type(" and more", { delay: 20 });
  expect(await feed.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight)).toBeLessThan(2);
  await until(async () => (await feed.press("Home"), (await page.locator(".said").count()) === 2));
  expect(await page.locator(".said, .prose").allInnerTexts()).toEqual(["First", "One.", "Third", "Three."]);
  expect(await page.locator(".fold .mono").allInnerTexts()).toEqual(
    Array.from({ length: 70 }, (_, index) => `kept${index}`),
  );
  expect(await feed.getByRole("img", { name: "done" }).count()).toBe(70);
});

test("stretches read from the end make up the log, whatever its lines' lengths", () => {
  const path = createProject({ git: false }).path("log.jsonl");
  const size = fc.oneof({ weight: 60, arbitrary: fc.nat(300) }, { weight: 1, arbitrary: fc.nat(200_000) });
  const lines = fc.array(fc.tuple(fc.constantFrom("model.responded", "tool.finished"), size), {
    maxLength: 400,
    size: "max",
  });
  fc.assert(
    fc.property(lines, fc.constantFrom("", '{"seq":'), fc.nat(400), (shapes, torn, after) => {
      const events = shapes.map(([type, length], index) => ({ seq: index + 1, type, text: "é".repeat(length) }));
      writeFileSync(path, events.map((event) => `${JSON.stringify(event)}\n`).join("") + torn);
      const stretches = [readStretch(path, {})];
      while (stretches[0].start > 0) stretches.unshift(readStretch(path, { before: stretches[0].start }));
      expect(stretches.flatMap((stretch) => stretch.events)).toEqual(events);
      expect(stretches.slice(1).filter((stretch) => stretch.events[0].type !== "model.responded")).toEqual([]);
      expect(readStretch(path, { after }).events).toEqual(events.slice(after));
    }),
    { numRuns: 25 },
  );
});
