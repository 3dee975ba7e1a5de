import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, createProject } from "./support/project.ts";

/** Lists Node's own modules that are loaded when the first connection is made, or else at exit. */
const PROBE = `
const report = () => { process.off("exit", report); require("node:fs").writeFileSync(process.env.LOADED, process.moduleLoadList.join("\\n")); };
process.on("exit", report);
require("node:diagnostics_channel").subscribe("net.client.socket", report);`;

async function loadedBy(run) {
  const project = createProject();
  project.put("~/probe.cjs", PROBE);
  await run(project, { NODE_OPTIONS: `--require ${project.path("~/probe.cjs")}`, LOADED: project.path("~/loaded") });
  return project.text("~/loaded").match(/(?<=NativeModule ).*/g);
}

test("the first request waits for none of Node's slow modules", async () => {
  const loaded = await loadedBy((project, env) => project.play([], { env }));
  expect(loaded).toContain("http");
  expect(
    loaded.filter((name) => /^(crypto|tls|zlib|child_process|cluster|readline|v8|fs\/promises)$|undici/.test(name)),
  ).toEqual([]);
});

test.for(["--version", "--help"])("%s loads no network code", async (flag) => {
  const loaded = await loadedBy((project, env) => project.snaffle([flag], { env }));
  expect(loaded.filter((name) => /^(http|net|tty|crypto|child_process)$/.test(name))).toEqual([]);
});

test("a run with -p loads nothing of the terminal UI", async () => {
  const project = createProject();
  await project.play([bash("touch made")]);
  // Each chunk that was loaded leaves a file in the code cache.
  const cached = readdirSync(join(project.home, "cache/code"), { recursive: true }).join("\n");
  expect(cached).toContain("/runner-");
  expect(cached).not.toContain("/terminal-");
});
