// Makes docs/images/terminal.png: the built command at work, with a scripted model.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedModel } from "../dist/testing.js";
import { emulate } from "../test/terminal/emulator.mjs";
import { picture } from "./picture.mjs";
import { FILES, STEPS, TASK } from "./shop.mjs";

const model = await scriptedModel(STEPS);
const home = mkdtempSync("/var/tmp/snaffle-picture-");
const cwd = join(home, "shop");
mkdirSync(cwd);
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
execFileSync("git", ["init", "-qb", "main"], { cwd });
const command = [process.execPath, join(import.meta.dirname, "../bin/snaffle.js"), "--verify", "node check.mjs"];
const ui = emulate([...command, TASK], {
  cwd,
  cols: 84,
  rows: 26,
  env: {
    PATH: process.env.PATH,
    HOME: home,
    TERM: "xterm-256color",
    COLORTERM: "truecolor",
    SNAFFLE_BASE_URL: model.url,
    SNAFFLE_API_KEY: "picture-key-not-real",
    SNAFFLE_MODEL: "anthropic/scripted",
  },
});
try {
  while (!/Done[^]*sandbox/.test(ui.screen()) && ui.code === undefined) await sleep(200);
  await picture(ui).toFile(join(import.meta.dirname, "../docs/images/terminal.png"));
} finally {
  ui.child.kill();
  await ui.ended;
  model.close();
  rmSync(home, { recursive: true });
}
