import { once } from "node:events";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { runDaemon } from "../support/daemon.ts";
import { createProject } from "../support/project.ts";
import { blankPage, checkPage, eventually, say, seen } from "./support.ts";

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

test("the page is public, cached and confined, and the rest needs the cookie and the key", async () => {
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
  const both = { cookie, "x-snaffle-key": key };
  expect(await statusWith(both)).toBe(200);
  expect(await statusWith({ "x-snaffle-key": key })).toBe(401);
  expect(await statusWith({ ...both, cookie: cookie.replace("=1", "=9") })).toBe(401);
  project.put("~/.snaffle/private.png", "private");
  expect(await statusWith(both, "/blobs/..%2F/private.png")).toBe(404);

  // A dev server on another port is sent the cookie too, and must get nothing with it.
  for (const path of ["/signed-in", "/blobs/a/b.png"]) expect(await statusWith({ cookie }, path)).toBe(401);
  const post = async (sent) => (await fetch(`${url}/message`, { method: "POST", headers: sent, body: "{}" })).status;
  expect([await post({ cookie }), await post(both)]).toEqual([401, 400]);
  async function upgrade(protocols) {
    const socket = new WebSocket(`${url}/rpc`, protocols, { headers: { cookie } });
    return once(socket, "open").then(
      () => (socket.close(), "open"),
      ({ message }) => message,
    );
  }
  expect(await upgrade(["snaffle", key])).toBe("open");
  expect(await upgrade(["snaffle", "wrong"])).toContain("401");
  expect(await upgrade([])).toContain("401");
});
