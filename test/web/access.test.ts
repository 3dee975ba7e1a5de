import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { runDaemon } from "../support/daemon.ts";
import { createProject } from "../support/project.ts";
import { blankPage, checkPage, eventually, openWeb, say, seen } from "./support.ts";

test("`snaffle web` starts the daemon, and its link works over plain HTTP, once", async () => {
  const project = createProject();
  const model = await project.serve(["Hello there."]);
  const env = { ...model.env, SNAFFLE_PORT: "0" };
  try {
    const { stdout, stderr, code } = await project.snaffle(["web", "--no-open", "--host", "devbox.test"], { env });
    expect([code, stdout, stderr]).toEqual([
      0,
      expect.stringMatching(/^http:\/\/devbox\.test:\d+\/signin\/\S+\n$/),
      expect.stringContaining("this machine only"),
    ]);
    const page = await blankPage();
    await page.goto(stdout);
    await page.getByRole("button", { name: "New session in work" }).click();
    expect(await page.evaluate(() => [isSecureContext, typeof crypto.randomUUID])).toEqual([false, "undefined"]);
    await say(page, "Hello");
    await seen(page, "Hello there.");
    await page.getByRole("button", { name: "Copy" }).click();
    await page.getByLabel("Message").press("ControlOrMeta+v");
    expect(await page.getByLabel("Message").inputValue()).toBe("Hello there.");

    await page.goto("about:blank");
    await page.goto(new URL("/#key=wrong&folder=/elsewhere", stdout).href);
    await page.getByRole("button", { name: "New session in work" }).waitFor();
    expect(await page.getByText("elsewhere").count()).toBe(0);

    const other = await blankPage();
    await other.goto(stdout);
    await seen(other, "That link has been used");
    await checkPage(other, "signed-out");
    expect(project.text("~/.snaffle/logs/daemon.log")).not.toContain(stdout.trim().split("/").at(-1));

    const refused = await project.snaffle(["web", "--host", "another.test"], { env });
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("--allow-host another.test")]);
    expect((await project.snaffle(["web", "--host", "a b"], { env })).code).toBe(2);
    await project.snaffle(["token", "--new"]);
    await page.reload();
    await seen(page, "This browser is not signed in.");
  } finally {
    await project.snaffle(["daemon", "stop"]);
  }
});

test("the page is public, cached and confined, and the rest needs the cookie", async () => {
  const project = createProject();
  const { url } = await runDaemon(project);
  const page = await fetch(url);
  expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(page.headers.get("content-security-policy")).not.toContain("unsafe");
  const script = await fetch(url + /src="(.+?)"/.exec(await page.text())[1]);
  expect(Object.fromEntries(script.headers)).toMatchObject({
    "content-encoding": "gzip",
    "cache-control": expect.stringContaining("immutable"),
  });
  expect((await fetch(`${url}/assets/constructor`)).status).toBe(404);

  project.put("browser", '#!/bin/sh\necho "$1" > "$HOME/opened"\n', 0o755);
  const link = (await project.snaffle(["web"], { env: { BROWSER: project.path("browser") } })).stdout;
  await eventually(() => project.has("~/opened") && project.text("~/opened")).toBe(link);
  const { headers } = await fetch(link, { redirect: "manual" });
  expect(headers.get("set-cookie")).toMatch(/HttpOnly; SameSite=Strict/);
  const [cookie] = headers.get("set-cookie").split(";");
  const key = new URLSearchParams(headers.get("location").slice(2)).get("key");

  const statusWith = async (sent, path = "/signed-in") => (await fetch(url + path, { headers: sent })).status;
  expect([await statusWith({ cookie }), await statusWith({ cookie }, `/key/${key}/signed-in`)]).toEqual([200, 200]);
  expect(await statusWith({}, `/key/${key}/signed-in`)).toBe(401);
  expect(await statusWith({ cookie: cookie.replace("=1", "=9") })).toBe(401);
  project.put("~/.snaffle/private.png", "private");
  expect(await statusWith({ cookie }, "/blobs/..%2F/private.png")).toBe(404);
  expect((await fetch(`${url}/message`, { method: "POST", headers: { cookie }, body: "{}" })).status).toBe(400);
  await expect(once(new WebSocket(`${url}/key/${key}/rpc`), "open")).rejects.toThrow("401");
  expect(project.text("~/.snaffle/logs/daemon.log")).not.toContain(key);
});

test("a dev server on another port is not sent the cookie", async () => {
  const { page } = await openWeb();
  const cookies = [];
  const server = createServer(({ headers }, response) => response.end(String(cookies.push(headers.cookie))));
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  for (const path of ["/", "/key/guess/rpc"]) await page.goto(`http://127.0.0.1:${server.address().port}${path}`);
  expect(await page.context().cookies()).toHaveLength(1);
  expect([cookies.length >= 2, cookies.filter(Boolean)]).toEqual([true, []]);
});
