import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { runDaemon } from "./support/daemon.ts";
import { BIN, call, createProject } from "./support/project.ts";

async function runExample([program, file], input, steps) {
  const project = createProject();
  project.put("~/bin/snaffle", `#!/bin/sh\nexec node "${BIN}" "$@"\n`, 0o755);
  const model = await project.serve(steps);
  const env = { ...project.env, ...model.env, PATH: `${project.path("~/bin")}:${project.env.PATH}` };
  const running = promisify(execFile)(program, [resolve("examples", file)], { cwd: project.workspace, env });
  running.child.stdin.end(input);
  return { model, stdout: (await running).stdout };
}

test("each persona has its own prompt and conversation, and only the bot's tool", async () => {
  const { model, stdout } = await runExample(
    ["node", "personas/bot.mjs"],
    "pirate: Roll!\nbutler: Tea?\npirate: Again.\n",
    [call("roll", { sides: 6 }), "Arr.", "At once.", "Aye."],
  );
  expect(stdout).toBe("pirate: Arr.\nbutler: At once.\npirate: Aye.\n");
  expect([model.requests[0].tools, model.result(0).text]).toEqual([["roll"], expect.stringMatching(/^[1-6]$/)]);
  expect(model.requests[2].text).toMatch(/exact butler/);
  expect(model.requests[2].text).not.toContain("Roll!");
  expect(model.requests[3].text).toMatch(/cheerful pirate[^]*Roll![^]*Again\./);
});

test("the Nim plugin vetoes the agent's illegal moves, over POST /message", async () => {
  const take = (stones) => call("take", { stones });
  const { model, stdout } = await runExample(["sh", "nim/play.sh"], "3\n1\n", [
    take(7),
    take(3),
    take(1),
    "Four left.",
    take(3),
    "I win.",
  ]);
  expect(stdout).toContain("Four left.\nI win.\n");
  expect([0, 1, 2, 3].map((index) => model.result(index).text.split("\n")[0])).toEqual([
    "Refused: Take 1 to 3 stones.",
    "4 left.",
    "Refused: It is not your move.",
    "You win.",
  ]);
});

test("the tool and the front in CONTRIBUTING.md work as written", async () => {
  const project = createProject();
  const example = (name) => readFileSync("CONTRIBUTING.md", "utf8").match(`// ${name}\n[^]*?(?=\`\`\`)`)[0];
  project.put("~/.snaffle/plugins/size/plugin.mjs", example("plugin.mjs"));
  project.put("front.mjs", example("front.mjs"));
  project.put("a.txt", "12345");
  mkdirSync(project.path("node_modules"));
  symlinkSync(resolve("."), project.path("node_modules/snaffle"));
  await project.snaffle(["plugins", "enable", "size"]);
  const outside = call("bash", { command: "touch b", unsandboxed: true });
  const model = await project.serve([call("size", { file_path: "a.txt" }), outside, "Five."]);
  await runDaemon(project, model.env);
  const options = { cwd: project.workspace, env: project.env };
  const { stdout } = await promisify(execFile)(process.execPath, ["front.mjs", "How big?"], options);
  expect([stdout, model.result(0).text, project.has("b")]).toEqual(["Five.", "5 bytes", false]);
});
