// A signed-in page in Chromium, on the built daemon.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../../scripts/chromium.mjs";
import { runDaemon } from "../support/daemon.ts";
import { createProject } from "../support/project.ts";

let browser;
afterAll(async () => (await browser)?.close());

/** A page that is not signed in. The test fails if it throws, breaks the content security policy, or asks another host for anything. */
export async function blankPage(options = {}) {
  const context = await (
    await (browser ??= launchChromium())
  ).newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.setDefaultTimeout(30_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  page.on(
    "request",
    (request) => /^https?:\/\/(?!127\.0\.0\.1:|devbox\.test:)/.test(request.url()) && faults.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}

/** `steps` are the scripted model's. With `null`, the daemon has no model, as on a first run. */
export async function openWeb(steps = [], { project = createProject(), env = {}, args = [], ...options } = {}) {
  const model = steps && (await project.serve(steps, options));
  const daemonEnv = { ...model?.env, ...env };
  const [daemon, page] = await Promise.all([runDaemon(project, daemonEnv, args), blankPage()]);
  const client = await daemon.client();
  await page.goto(daemon.url + (await client.call("web.link", { workspace: project.workspace })));
  await page.getByRole("navigation", { name: "Main" }).waitFor();
  const visit = (...words) => page.goto(`${daemon.url}/#/${words.map(encodeURIComponent).join("/")}`);

  /** Opens a new session and shows it, on the tab that `words` name. Gives what `daemon.session` does. */
  async function session(params = {}, ...words) {
    const opened = await daemon.session({ attended: true, ...params });
    await visit("s", opened.id, ...words);
    return opened;
  }

  /** Starts a daemon on the same port, once this one has been killed. */
  const restart = () => runDaemon(project, daemonEnv, [...args, "--port", new URL(daemon.url).port]);
  return { project, model, daemon, client, page, visit, session, restart };
}

/** Insists that axe finds nothing serious in either theme. With SCREENSHOTS=FOLDER, it also saves the page at both widths. */
export async function checkPage(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder && !existsSync(folder)) mkdirSync(folder, { recursive: true });
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ["light", 390],
    ["dark", 1280],
    ...(folder
      ? [
          ["dark", 390],
          ["light", 1280],
        ]
      : []),
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    if (folder) await page.screenshot({ path: join(folder, `${name}-${width}-${colorScheme}.png`) });
    const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const where = `${name}, ${colorScheme}, ${width} px`;
    expect(
      serious.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
      where,
    ).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), where).toBeLessThanOrEqual(width);
  }
}

export const seen = (page, text) => page.getByText(text).first().waitFor();

export async function say(page, text) {
  await page.getByLabel("Message").fill(text);
  await page.keyboard.press("Enter");
}

export const eventually = (read) => expect.poll(read, { timeout: 30_000 });
