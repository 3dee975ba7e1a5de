import { expect, test } from "vitest";
import { bash, until } from "../support/project.ts";
import { checkPage, eventually, openWeb, say, seen } from "./support.ts";

const MANUAL = { settings: { permission: "manual" } };
const WORDS = Array.from({ length: 40 }, (_, index) => `word${index}`).join(" ");

test("after the daemon is killed, the page comes back with its draft and the open approval", async () => {
  const { page, project, daemon, session, restart } = await openWeb([bash("echo once >> made.txt"), "All made."]);
  await session(MANUAL);
  await say(page, "Make it");
  const allow = page.getByRole("button", { name: /^Allow once/ });
  await allow.waitFor();
  await daemon.kill();
  await seen(page, "The daemon is out of reach. Trying again");
  await say(page, "Unsent words");
  await eventually(() => page.getByLabel("Message").inputValue()).toBe("Unsent words");
  await checkPage(page, "offline");
  await restart();
  await page.getByText("Trying again").waitFor({ state: "detached" });
  await allow.click();
  await seen(page, "All made.");
  expect(project.text("made.txt")).toBe("once\n");
  expect(await page.locator(".said").allInnerTexts()).toEqual(["Make it"]);
  expect(await page.getByLabel("Message").inputValue()).toBe("Unsent words");
});

test("a tab that sleeps for two minutes on a dead socket shows what it missed once, and the approval", async () => {
  const { page, session } = await openWeb([{ text: WORDS, calls: [bash("touch made.txt")], paceMs: 30 }]);
  // The socket stays open and carries nothing, as after a laptop's sleep.
  const lines = [];
  await page.routeWebSocket(/rpc/, (socket) => {
    const [line, server] = [{ dead: false }, socket.connectToServer()];
    lines.push(line);
    server.onMessage((message) => {
      if (!line.dead) socket.send(message);
      if (lines.length === 1 && message.includes('"delta"')) line.dead = true;
    });
  });
  await page.clock.install();
  await page.reload();
  const { heard } = await session(MANUAL);
  await say(page, "Go");
  await heard("question.asked");
  expect(await page.locator(".question").count()).toBe(0);
  await page.clock.fastForward("02:00");
  await until(async () => (await page.clock.fastForward("00:11"), lines.length > 1));

  await page.getByRole("button", { name: /^Allow once/ }).waitFor();
  expect(await page.locator(".said, .prose, .fold strong").allInnerTexts()).toEqual(["Go", WORDS, "bash"]);
});
