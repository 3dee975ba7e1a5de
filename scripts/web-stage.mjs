// The built daemon and a signed-in page, for the benchmark and the README's picture.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { BIN } from "../bench/scratch.mjs";
import { connect } from "../dist/client.js";
import { launchChromium } from "./chromium.mjs";

/** `work` is given a function that opens a signed-in page with an empty cache. */
export async function withBrowser({ root, env }, model, work) {
  const daemon = spawn(process.execPath, [BIN, "daemon", "run", "--port", "0"], {
    cwd: root,
    env: { ...env, SNAFFLE_BASE_URL: model.url },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(daemon, "close");
  const [browser] = await Promise.all([launchChromium(), once(daemon.stdout, "data")]);
  const connection = await connect({ home: join(root, ".snaffle") });
  const { url } = await connection.call("daemon.status", {});
  async function signIn(options) {
    const page = await browser.newPage(options);
    await page.goto(url + (await connection.call("web.link", {})));
    await page.getByRole("region", { name: "Sessions" }).waitFor();
    return page;
  }
  try {
    await work({ url, connection, signIn });
  } finally {
    await browser.close();
    daemon.kill();
    await ended;
    model.close();
  }
}
