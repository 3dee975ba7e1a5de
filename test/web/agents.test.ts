import { expect, test } from "vitest";
import { until, write } from "../support/project.ts";
import { checkPage, openWeb } from "./support.ts";

const FILE = "~/.snaffle/agents/scout/AGENT.md";
const button = (within, name) => within.getByRole("button", { name, exact: true });
const field = (within, name) => within.getByLabel(name, { exact: true });
const tab = (page, name) => page.getByRole("link", { name, exact: true }).press("Enter");

test("an agent is made and scheduled by keyboard, and its run is reverted", async () => {
  const { page, project, visit, model } = await openWeb([write("report.md", "All quiet.\n"), "Nothing is amiss."]);
  const typeIn = async (...texts) => {
    await page.getByRole("dialog").locator("input:focus").waitFor();
    for (const text of texts) await page.keyboard.type(text).then(() => page.keyboard.press("Tab"));
  };
  await visit("agents");
  await button(page, "New agent").press("Enter");
  await typeIn("Scout", project.workspace, "Watch the build.");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Scout", level: 1 }).waitFor();
  expect(project.text(FILE)).toContain("Watch the build.");
  await page.locator("header img.avatar").waitFor();

  await tab(page, "Schedules");
  await button(page, "Add a schedule").press("Enter");
  await typeIn("yearly", "Write the report.", "61 9 1 1 *", "Europe/Vienna");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  expect(project.text(FILE)).not.toContain("yearly");
  await field(page, "When").fill("30 9 1 7 *");
  await page.getByText(/Next, in your time: \d{4}-0[67]/).waitFor();
  await checkPage(page, "agent-schedule");
  await page.keyboard.press("Enter");
  await button(page, "Run now").press("Enter");
  await page.getByRole("region", { name: "yearly" }).getByText("Nothing is amiss.").waitFor();
  expect(project.text(FILE)).toMatch(/cron: "?30 9 1 7 \*.*Europe\/Vienna/s);
  expect(JSON.stringify(model.requests[0])).toMatch(/Watch the build.*Write the report/s);
  expect(project.text("report.md")).toBe("All quiet.\n");
  await checkPage(page, "agent-schedules");

  await tab(page, "History");
  await page.getByRole("button", { name: /^Review: .*yearly/ }).press("Enter");
  await page.getByRole("dialog").getByText("All quiet.").waitFor();
  await checkPage(page, "agent-history");
  await button(page, "Revert").press("Enter");
  await until(() => !project.has("report.md"));

  await tab(page, "Threads");
  await button(page, "New thread").press("Enter");
  await typeIn("Flaky tests");
  await page.keyboard.press("Enter");
  await page.waitForURL(/#\/s\//);
  await page.goBack();
  await button(page, "Open Flaky tests").waitFor();
  if (process.env.SCREENSHOTS) await checkPage(page, "agent-threads");
  await visit("agents");
  await page
    .getByRole("main")
    .getByRole("link", { name: /^Scout/ })
    .waitFor();
  await checkPage(page, "agents");
});

test("a schedule is edited, paused and resumed", async () => {
  const { page, project, visit, client } = await openWeb();
  const { id } = await client.call("agents.create", { name: "Scout", role: "Watch." });
  const { revision } = await client.call("agents.get", { agent: id });
  const schedule = [{ name: "yearly", cron: "30 9 1 7 *", timezone: "Europe/Vienna", message: "Write the report." }];
  await client.call("agents.save", { agent: id, revision, keys: { schedule } });
  await visit("agents", id, "schedules");
  await button(page, "Edit yearly").click();
  await field(page, "When").fill("45 8 2 7 *");
  // With no listener, the question whether to discard the edit is dismissed.
  await field(page, "Name").press("Escape");
  await field(page, "When").press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(project.text(FILE).match(/cron: "?[\d *]+/g)).toEqual([expect.stringContaining("45 8 2 7 *")]);
  expect(project.text(FILE)).toMatch(/Europe\/Vienna.*Write the report/s);
  const job = async () => (await client.call("schedules.list", {}))[0];
  await page.getByRole("region", { name: "yearly" }).getByText("45 8 2 7 *").waitFor();
  await button(page, "Pause").click();
  await until(async () => (await job()).paused);
  await button(page, "Resume").click();
  await until(async () => !(await job()).paused);
  expect(new Date((await job()).next).toISOString()).toContain("-07-02T06:45");
});

test("the inspector keeps comments, refuses a stale save, and holds a wider change for approval", async () => {
  const { page, project, visit, client } = await openWeb();
  // Anything that works in a project can write its agents, so a wider change there always waits.
  await project.snaffle(["trust"]);
  const { id, folder } = await client.call("agents.create", {
    name: "Scout",
    project: project.workspace,
    role: "Watch.",
  });
  const [file, memory, avatar] = ["AGENT.md", "memory.md", "avatar.svg"].map((name) => `${folder}/${name}`);
  const rewrite = (from, to) => project.put(file, project.text(file).replace(from, to));
  rewrite("---\n", "---\n# Mine\n");
  await visit("agents", id);
  await field(page, "Thinking").selectOption("high");
  await button(page, "Save").click();
  await until(() => /# Mine.*thinking: high/s.test(project.text(file)));

  await tab(page, "Memory");
  await field(page, "Memory").fill("Older.");
  project.put(memory, "Newer.\n");
  await button(page, "Save").click();
  await page.getByRole("alert").waitFor();
  expect(project.text(memory)).toBe("Newer.\n");
  await button(page, "Discard, and show the newer values").click();
  expect(await field(page, "Memory").inputValue()).toContain("Newer.");

  rewrite("thinking: high", "thinking: high\npermission: yolo");
  const waiting = page.getByRole("region", { name: "A change that waits for you" });
  await waiting.getByText("yolo").waitFor();
  await checkPage(page, "agent-pending");
  await button(waiting, "Reject").click();
  await until(() => !project.text(file).includes("yolo"));
  await waiting.waitFor({ state: "detached" });
  rewrite("thinking: high", "thinking: high\npermission: yolo");
  await button(waiting, "Approve").click();
  await waiting.waitFor({ state: "detached" });
  const { session } = await client.call("agents.session", { agent: id });
  expect((await client.call("session.status", { session })).permission).toBe("yolo");

  // The daemon checks each design against the rules for avatars, and the browser draws it.
  for (const design of ["pony", "owl", "fox", "sprout", "robot", "cat"]) {
    await button(page, "Choose an avatar").click();
    if (design === "cat") await checkPage(page, "agent-avatars");
    await button(page, design).click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    const svg = encodeURIComponent(await client.call("agents.avatar", { agent: id }));
    await until(() =>
      page.locator("header img.avatar").evaluate((img, text) => img.src.includes(text) && img.naturalWidth, svg),
    );
  }
  project.put(avatar, '<svg viewBox="0 0 100 110"><script>document.title = "x"</script></svg>');
  await page.locator("header .initials").getByText("S").waitFor();
  await page.getByText(/avatar\.svg/).waitFor();

  await tab(page, "File");
  await field(page, "AGENT.md").fill("---\nname: Ranger\n---\nRoam.\n");
  await button(page, "Save").click();
  await page.getByRole("heading", { name: "Ranger" }).waitFor();
  await checkPage(page, "agent-file");
  await button(page, "Remove this agent").click();
  await button(page, "Remove").click();
  await until(() => !project.has(file));
});
