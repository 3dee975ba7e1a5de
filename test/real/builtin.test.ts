// Opt-in: the built-in model on the real node-llama-cpp, which this installs with npm.
//   GGUF=model.gguf [THREADS=2] npm test -- test/real/builtin
// A weak model may fail the task. What is checked is the download, the cache, interruption and the shape of any call.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { expect, test, vi } from "vitest";
import { standInHub } from "../local/stand-ins.ts";
import { createProject } from "../support/project.ts";
import { KEYS, openTerminal } from "../terminal/support.ts";

const { GGUF, THREADS = "2" } = process.env;
const SLOW = { timeout: 600_000, interval: 50 };
// The runtime is thousands of files to delete.
vi.setConfig({ hookTimeout: 120_000 });

test.skipIf(!GGUF)("a real model is fetched, interrupted, and goes on from its cache", SLOW, async () => {
  const project = createProject();
  const hub = await standInHub({ "real-Q4_K_M.gguf": readFileSync(GGUF) });
  project.put("notes.txt", "The password is marlin.\n");
  const limits = 'max_turns = 3\nproviders.local.models."acme/real".max_output = 100';
  project.put("~/.snaffle/config.toml", `local = { download = true, threads = ${THREADS} }\n${limits}\n`);
  const forNpm = Object.entries(process.env).filter(([name]) => /proxy|_CERT/i.test(name));
  const env = {
    ...Object.fromEntries(forNpm),
    npm_config_userconfig: `${homedir()}/.npmrc`,
    HF_ENDPOINT: hub.url,
    SNAFFLE_BASE_URL: "",
    SNAFFLE_MODEL: "local/acme/real",
  };
  const ui = await openTerminal([], { project, env });
  const events = (wanted) => project.events().filter(({ type }) => type === wanted);

  ui.enter("Use the read tool on the file notes.txt, then tell me the password.");
  await expect.poll(ui.screen, SLOW).toMatch(/Reading the prompt: [1-9]/);
  ui.type(KEYS.escape);
  await ui.sees("Interrupted");
  ui.enter("Go on.");
  await expect.poll(() => events("turn.ended").length, SLOW).toBe(2);
  console.log(ui.screen());

  const replies = events("model.responded");
  expect(events("model.failed")).toEqual([]);
  expect(replies[0].usage.cacheRead).toBeGreaterThan(100);
  for (const [index, { usage }] of replies.slice(1).entries())
    expect(usage.cacheRead).toBeGreaterThanOrEqual(replies[index].usage.input + replies[index].usage.cacheRead - 8);
  expect(JSON.stringify(events("tool.finished"))).not.toContain("Nothing was run");
});
