import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BIN, createProject, ctrl, openTerminal, until } from "./terminal/support.ts";

/** The workspace is the repository that snaffle comes from. It holds the built command, so nothing needs building. */
function installed() {
  const project = createProject();
  const release = (prepare = "node scripts/stamp.mjs") => {
    const manifest = { name: "snaffle", version: "0.1.0", bin: { snaffle: "bin/snaffle.js" }, scripts: { prepare } };
    project.put("package.json", JSON.stringify(manifest));
    project.commit();
    return project.git("rev-parse", "HEAD").trim();
  };
  cpSync(dirname(BIN), project.path("bin"), { recursive: true });
  cpSync("scripts/stamp.mjs", project.path("scripts/stamp.mjs"));
  release();
  // The default from npm 12 on.
  project.env.npm_config_allow_git = "none";
  const prefix = join(project.root, "prefix");
  const npm = (...args) =>
    execFileSync("npm", [...args, "-g", "--offline", "--prefix", prefix], { env: project.env, stdio: "pipe" });
  npm("install", "--install-links", "--allow-git=root", `git+file://${project.workspace}`);
  const bin = join(prefix, "bin/snaffle");
  return { project, release, npm, bin, snaffle: (...args) => project.snaffle(args, { bin }) };
}

test(
  "update installs the latest commit, and one that fails or is killed leaves the old",
  { timeout: 420_000 },
  async () => {
    const { project, release, npm, bin, snaffle } = installed();
    expect((await snaffle("update")).stdout).toContain("up to date");
    const old = realpathSync(bin);

    release("exit 1");
    expect(await snaffle("update")).toMatchObject({ code: 1, stderr: expect.stringContaining("stays as it was") });

    release(`touch ${project.root}/begun && sleep 60`);
    const first = spawn(bin, ["update"], { env: project.env, detached: true, stdio: "ignore" });
    await until(() => existsSync(`${project.root}/begun`));
    expect((await snaffle("update")).stderr).toContain("Another update is running");
    process.kill(-first.pid, "SIGKILL");
    await once(first, "exit");
    expect([realpathSync(bin), (await snaffle("--version")).code]).toEqual([old, 0]);

    for (const _ of ["from the first", "from an update"]) {
      const commit = release();
      expect((await snaffle("update")).stdout).toContain(commit.slice(0, 7));
      expect(realpathSync(bin)).toContain(`node_modules/snaffle/updates/${commit}/`);
    }
    expect((await snaffle("update", "--check")).stdout).toContain("up to date");
    npm("uninstall", "snaffle");
    expect([existsSync(bin), existsSync(old)]).toEqual([false, false]);
  },
);

test("in a clone, an update that is killed in the build leaves a command that starts, and is made again", async () => {
  const project = createProject();
  const clone = join(project.root, "clone");
  project.git("clone", "-q", ".", clone);
  cpSync(dirname(BIN), join(clone, "bin"), { recursive: true });
  cpSync("scripts/replace-bin.mjs", project.path("replace-bin.mjs"));
  project.put("package.json", '{ "scripts": { "prepare": "node $DIE build.mjs" } }');
  const files = { "snaffle.js": 'require("./new.js")', "new.js": 'console.log("new")' };
  project.put("build.mjs", `import { replaceBin } from "./replace-bin.mjs"; replaceBin(${JSON.stringify(files)});`);
  const dying = `const fs = require("node:fs"), { renameSync } = fs;
    fs.renameSync = (from, to) => (to === "bin/snaffle.js" ? process.kill(process.pid, "SIGKILL") : renameSync(from, to));`;
  project.put("die.cjs", dying);
  project.commit();
  const snaffle = (word, env = {}) => project.snaffle([word], { bin: join(clone, "bin/snaffle.js"), env });

  expect((await snaffle("update", { DIE: "-r ./die.cjs" })).code).toBe(1);
  expect(existsSync(join(clone, "bin/new.js"))).toBe(true);
  expect(await snaffle("update")).toMatchObject({ code: 0, stdout: expect.stringContaining("Updated") });
  expect((await snaffle("--version")).stdout).toBe("new\n");
}, 60_000);

test("a package that npm built from a host's archive knows where it came from", () => {
  const project = createProject({ git: false });
  cpSync("scripts/stamp.mjs", project.path("scripts/stamp.mjs"));
  project.put("bin/snaffle.js", "");
  for (const env of [{ _PACOTE_NO_PREPARE_: "git+ssh://git@example.com/a/snaffle.git#abc" }, {}])
    execFileSync("node", ["scripts/stamp.mjs"], { cwd: project.workspace, env: { ...project.env, ...env } });
  expect(JSON.parse(project.text("bin/origin.json"))).toEqual({
    url: "https://example.com/a/snaffle.git",
    commit: "abc",
  });
});

test("the notice comes at a later leaving, unless it is turned off", { timeout: 180_000 }, async () => {
  const { project, release, bin } = installed();
  async function visit() {
    const ui = await openTerminal([], { project, within: () => [bin], env: { NO_UPDATE_NOTIFIER: "" } });
    await ui.type(ctrl("d"));
    await ui.ended;
    return ui;
  }
  release();
  project.put("~/.snaffle/config.toml", "update_notice = false\n");
  await visit();
  expect(project.has("~/.snaffle/cache/update.json")).toBe(false);

  project.put("~/.snaffle/config.toml", "");
  await visit();
  await until(() => project.text("~/.snaffle/cache/update.json").includes("behind"));
  await (await visit()).sees("There is a newer snaffle");
});
