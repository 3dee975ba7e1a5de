// The Review, Workspace and Insight panes, in Chromium.
import sharp from "sharp";
import { expect, test } from "vitest";
import { bash, call, createProject, edit, read, until, write } from "../support/project.ts";
import { checkPage, openWeb } from "./support.ts";

const YOLO = { settings: { permission: "yolo" } };
const PRICES = [
  "export const VAT = 0.2;",
  "",
  ...["net", "gross", "discount", "shipping"].flatMap((name) => [
    `export function ${name}(cart: Cart): number {`,
    `  return cart.${name} * 1;`,
    "}",
    "",
  ]),
].join("\n");
const EDITS = [
  read("src/prices.ts"),
  [edit("src/prices.ts", "0.2", "0.25"), edit("src/prices.ts", "cart.shipping * 1", "Math.max(0, cart.shipping)")],
];

function shop() {
  const project = createProject();
  project.put("src/prices.ts", PRICES);
  project.put(".gitignore", "dist\n");
  project.commit();
  return project;
}
const button = (page, name) => page.getByRole("button", { name, exact: true });
const link = (page, name) => page.getByRole("link", { name });

test("a hunk is reverted and brought back, and comments go as the next message", async () => {
  const steps = [...EDITS, "Done.", write("test/prices.test.ts", "// <img src=x onerror=alert(1)>\n")];
  const { page, project, model, session } = await openWeb(steps, { project: shop() });
  const { run } = await session({ settings: { permission: "yolo", verify: "grep -q VAT src/prices.ts" } }, "review");
  await page.getByText("No changes to files.").waitFor();
  await run("Raise the VAT.");
  await run("Add a test.");
  await page.getByText("2 files").waitFor();
  await page.getByText("The check passed").waitFor();
  await page.getByText("<img src=x onerror=alert(1)>").waitFor();
  const changed = project.text("src/prices.ts");

  await button(page, "Revert").first().press("Enter");
  await button(page, "Bring back").waitFor();
  expect(project.text("src/prices.ts")).toBe(changed.replace("0.25", "0.2"));
  await page.getByText("Files have changed since it ran.").waitFor();

  // By keyboard: on from the button, which kept the focus, and down to the added line.
  for (const key of ["Tab", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.keyboard.type("Read it from the settings.\n");
  await button(page, "Comment on removed line 16").click();
  await page.keyboard.type("Why did this go?");
  await checkPage(page, "review");
  await page.reload();
  await page.getByText("2 comments").waitFor();

  await page.getByLabel("Changes of").selectOption({ label: "1. Raise the VAT." });
  await page.getByText("1 file", { exact: true }).waitFor();
  await button(page, "Bring back").click();
  await until(() => project.text("src/prices.ts") === changed);

  await button(page, "Send to the agent").click();
  await until(() => model.requests.at(-1).text.includes("My comments"));
  const { text } = model.requests.at(-1);
  expect(text).toContain("src/prices.ts:1\n```\nexport const VAT = 0.25;\n```\nRead it from the settings.");
  expect(text).toContain(
    "src/prices.ts:16 (a line that you removed)\n```\n  return cart.shipping * 1;\n```\nWhy did this go?",
  );
  expect(text).toMatch(/The user reverted this change[^]*The user brought back this change/);
});

test("the tree marks changes and shows files, for a session that the daemon has not opened", async () => {
  const project = shop();
  await project.play(EDITS);
  project.put("dist/out.js", "");
  project.put(
    "logo.png",
    await sharp({ create: { width: 96, height: 64, channels: 3, background: "teal" } })
      .png()
      .toBuffer(),
  );
  for (let at = 0; at < 320; at++) project.put(`many/${at}.txt`, "");
  const { page, visit, client } = await openWeb([], { project });
  const { id } = project.events()[0];
  await visit("s", id, "workspace");

  await button(page, "src modified").press("ArrowRight");
  await link(page, "prices.ts modified").waitFor();
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.getByText("Math.max(0, cart.shipping)").waitFor();
  await button(page, "dist ignored").waitFor();
  await checkPage(page, "viewer");

  await link(page, "logo.png untracked").click();
  await expect.poll(() => page.getByAltText("logo.png").evaluate((image) => image.naturalWidth)).toBe(96);
  await visit("s", id, "workspace");
  await checkPage(page, "files");
  await button(page, "many untracked").click();
  await button(page, "20 more names").click();
  await link(page, "99.txt untracked").last().waitFor();
  await page.getByLabel("Find a file").fill("prcs");
  await link(page, "src/prices.ts").waitFor();

  await link(page, "Review").click();
  await button(page, "Revert").first().waitFor();
  await link(page, "Insight").click();
  await page.getByText("Results of read").waitFor();
  expect((await client.call("daemon.status", {})).sessions).toEqual([]);
});

test("the terminal is a real one, outlives a reload, and starts again", async () => {
  const { page, project, session } = await openWeb([], { env: { SHELL: "/bin/bash", HISTFILE: "/dev/null" } });
  const screen = page.locator(".xterm-rows");
  const shows = (pattern) => expect.poll(() => screen.innerText(), { timeout: 30_000 }).toMatch(pattern);
  await session({}, "workspace", "terminal");
  await shows(/[$#]/);
  await page.keyboard.type("kept=$((6*7)); tty; printf '\\e[38;2;0;90;200m%s\\e[0m\\n' $PWD; ls -a --color\n");
  await shows(/\/dev\/(pts|tty)/);
  const coloured = screen.getByText(project.workspace, { exact: true });
  await expect.poll(() => coloured.evaluate((span) => getComputedStyle(span).color)).toBe("rgb(0, 90, 200)");
  await checkPage(page, "terminal");

  await page.reload();
  await shows(/\/dev\/(pts|tty)/);
  await page.setViewportSize({ width: 500, height: 600 });
  await page.keyboard.type("until [ $(tput cols) -lt 70 ]; do sleep 0.05; done; echo $kept > kept.txt; exit\n");
  await page.getByText("The shell has ended.").waitFor();
  expect(project.text("kept.txt")).toBe("42\n");

  await button(page, "Restart").click();
  await shows(/^[^\n]*[$#]\s*$/);
  await page.keyboard.type("echo [$kept]\n");
  await shows(/\[]/);
  await page.keyboard.press("Shift+Tab");
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe("Sub-agents");
});

test("processes and sub-agents show live, and can be stopped", async () => {
  const project = shop();
  project.put(
    "server.cjs",
    `require("http").createServer((q, a) => (console.log("GET", q.url), a.end())).listen(0, "127.0.0.1", () => console.log("ready"));`,
  );
  const tasks = [{ agent: "worker", brief: "Wait for the build to end" }];
  const steps = [
    call("process", { action: "start", command: "node server.cjs", text: "ready" }),
    call("delegate", { tasks }),
    read("src/prices.ts"),
    { text: "The prices are **fine** so far.", calls: [bash("sleep 600")] },
  ];
  const { page, session } = await openWeb(steps, { project });
  const { run } = await session(YOLO, "workspace", "processes");
  await page.getByText("The agent has no processes.").waitFor();
  const running = run("Serve the shop.");

  await link(page, "node server.cjs").click();
  const { port } = new URL(await link(page, /^localhost:/).getAttribute("href"));
  await expect
    .poll(() => fetch(`http://127.0.0.1:${port}/cart`).then(({ status }) => status), { timeout: 30_000 })
    .toBe(200);
  await page.getByText("GET /cart").waitFor();
  await checkPage(page, "processes");
  await button(page, "Stop").click();
  await page.getByText("p1 · stopped").waitFor();

  await link(page, "Sub-agents").click();
  await link(page, "Wait for the build").click();
  await page.getByRole("list", { name: "Steps" }).getByText("bash sleep 600").first().waitFor();
  await checkPage(page, "sub-agents");
  await button(page, "Stop").click();
  await page.getByText("worker-1 · incomplete").waitFor();
  await running;
});

test("the timeline tells the model, tools and waiting apart, and the charts follow the log", async () => {
  const steps = [...EDITS, "Done.", { calls: [bash("touch built; sleep 0.2; false")], delayMs: 100 }];
  const { page, session } = await openWeb(steps, { project: shop() });
  const opened = await session({ settings: { permission: "yolo", verify: "true" } }, "insight");
  await page.getByText("Nothing has run yet.").waitFor();
  const first = await opened.run("Raise the VAT.");
  await opened.call("session.configure", { permission: "manual" });
  const running = opened.run("Run the build.");
  const { id: questionId } = await opened.heard("question.asked");
  const rows = page.getByRole("list", { name: "Steps" }).getByRole("listitem");
  await rows.filter({ hasText: "asks:" }).waitFor();
  await opened.call("session.answer", { questionId, answer: { choice: "allow" } });
  const second = await running;

  const kinds = () => rows.locator("rect").evaluateAll((bars) => bars.map((bar) => bar.getAttribute("class")));
  await expect.poll(kinds, { timeout: 30_000 }).toEqual(["model", "waiting", "error", "model", "tool"]);
  const costs = page.getByRole("img", { name: /^Cost by run/ }).locator(".Cost");
  const [a, b] = await costs.evaluateAll((bars) => bars.map((bar) => Number(bar.getAttribute("height"))));
  expect(a / b).toBeCloseTo(first.cost / second.cost);
  await page.getByText("System prompt").waitFor();
  await checkPage(page, "insight");
  await page.getByLabel("Run", { exact: true }).selectOption("0");
  await expect.poll(kinds, { timeout: 30_000 }).toEqual(["model", "tool", "model", "tool", "tool", "model", "tool"]);
});
