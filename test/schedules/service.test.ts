import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { runDaemon } from "../support/daemon.ts";
import { createProject, KEY, until } from "../support/project.ts";

const UNIT = "~/.config/systemd/user/snaffle.service";
const PLIST = "~/Library/LaunchAgents/local.snaffle.plist";
const AWKWARD = 'my "work" 100%h $HOME & <co>';

/** Stands in for systemctl and launchctl: it runs what the service's file says, with nothing but its variables. */
const STAND_IN = `#!${process.execPath}
const fs = require("node:fs");
const { HOME } = process.env;
const args = process.argv.slice(2);
const [verb] = args.filter((arg) => arg[0] !== "-");
fs.appendFileSync(HOME + "/calls", args.join(" ") + "\\n");
const stat = (pid) => { try { return fs.readFileSync("/proc/" + pid + "/stat", "utf8"); } catch { return ") Z"; } };
const last = fs.existsSync(HOME + "/pid") && Number(fs.readFileSync(HOME + "/pid", "utf8"));
const alive = () => last && !stat(last).includes(") Z");
function program() {
  if (args[0] === "--user") {
    const unit = fs.readFileSync(HOME + "${UNIT.slice(1)}", "utf8");
    const words = (key) => unit.match(new RegExp("^" + key + "=.*", "gm")).join(" ").match(/"(\\\\.|[^"])*"/g).map((word) => JSON.parse(word).replace(/([%$])\\1/g, "$1"));
    return [words("ExecStart"), words("Environment").map((pair) => pair.split(/=(.*)/, 2))];
  }
  const plist = fs.readFileSync(HOME + "${PLIST.slice(1)}", "utf8");
  const texts = (part) => [...plist.match(part)[0].matchAll(/<(?:string|key)>(.*?)</g)].map(([, text]) => text.replace(/&#(\\d+);/g, (_, code) => String.fromCharCode(code)));
  const flat = texts(/(?<=Variables<\\/key>)[^]*?<\\/dict>/);
  return [texts(/<array>[^]*?<\\/array>/), flat.flatMap((name, at) => (at % 2 ? [] : [[name, flat[at + 1]]]))];
}
if (/^(stop|disable|bootout)$/.test(verb) && alive()) for (process.kill(last); alive(); ) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
if (/^(start|restart|bootstrap)$/.test(verb)) {
  const [[command, ...rest], variables] = program();
  const child = require("node:child_process").spawn(command, rest, { cwd: "/", env: { HOME, ...Object.fromEntries(variables) }, stdio: "ignore", detached: true });
  fs.writeFileSync(HOME + "/pid", String(child.pid));
  child.unref();
}
if (verb === "show") console.log("MainPID=" + (alive() ? last : 0));
if (verb === "print" && alive()) console.log("\\tstate = running\\n\\tpid = " + last);
`;

function setUp(standIn = STAND_IN) {
  const project = createProject({ git: false });
  for (const name of ["systemctl", "launchctl"]) project.put(`~/bin/${name}`, standIn, 0o755);
  project.put(`${AWKWARD}/file`, "");
  onTestFinished(async () => void (await project.snaffle(["daemon", "stop"])));
  // Only the stand-ins can be found.
  const service = (args, env = {}) =>
    project.snaffle(["service", ...args], { env: { PATH: project.path("~/bin"), SNAFFLE_PORT: "0", ...env } });
  return { project, service };
}

test.each([
  ["systemd", UNIT, /--user daemon-reload\n--user enable snaffle.service\n/],
  ["launchd", PLIST, /bootstrap gui\/\d+ .*local.snaffle.plist\n/],
])("%s: install takes over from a daemon, and stop, start and uninstall work", async (manager, file, calls) => {
  const { project, service } = setUp();
  const run = (action, ...args) => service([action, "--manager", manager, ...args], { OPENAI_API_KEY: KEY });
  expect((await run("start")).stderr).toContain("not installed");
  const byHand = await runDaemon(project);

  const installed = await run("install", "--workspace", AWKWARD, "--allow-host", "devbox");
  expect(installed).toMatchObject({ code: 0, stderr: expect.stringContaining("does not get OPENAI_API_KEY") });
  expect((await byHand.run.ended).code).toBe(0);
  expect(project.text(file)).not.toContain(KEY);
  expect(project.text(file)).toContain("--allow-host=devbox");
  expect(project.text("~/calls")).toMatch(calls);
  expect(JSON.parse((await run("status", "--json")).stdout)).toMatchObject({
    running: true,
    daemon: { workspace: project.path(AWKWARD) },
  });

  await run("stop");
  expect(await run("status")).toMatchObject({ code: 1, stdout: expect.stringContaining("not running") });
  expect((await run("start")).stdout).toContain("is running at");
  await run("uninstall");
  expect(project.has(file)).toBe(false);
  expect((await project.snaffle(["daemon", "status"])).code).toBe(1);
});

test("`daemon restart` leaves the daemon in its service", async () => {
  const { project, service } = setUp();
  await service(["install"]);
  const before = project.text("~/pid");
  await project.snaffle(["daemon", "restart"], { env: { PATH: project.path("~/bin") } });
  expect(project.text("~/pid")).not.toBe(before);
  expect((await service(["status"])).code).toBe(0);
});

const verify = (path, { root }) =>
  spawnSync("systemd-analyze", ["verify", "--user", path], {
    encoding: "utf8",
    env: { PATH: process.env.PATH, HOME: root, XDG_RUNTIME_DIR: root },
  });

test.skipIf(spawnSync("systemd-analyze", ["--version"]).error)(
  "--dry-run changes nothing, and systemd-analyze accepts its unit",
  async () => {
    const { project, service } = setUp();
    const { stdout } = await service(["install", "--dry-run", "--workspace", AWKWARD, "--bind", "100.64.0.7"]);
    expect(readdirSync(project.userHome).filter((name) => /calls|\.config/.test(name))).toEqual([]);
    expect(stdout).toContain('"--bind=100.64.0.7"');
    const unit = /^# Written[^]*default.target\n/m.exec(stdout)[0];
    project.put("snaffle.service", unit);
    expect(verify(project.path("snaffle.service"), project)).toMatchObject({ status: 0, stderr: "" });
    project.put("snaffle.service", unit.replace("on-failure", "sometimes"));
    expect(verify(project.path("snaffle.service"), project).stderr).toContain("sometimes");
  },
);

test("without a manager, or while the daemon works, nothing is written or stopped", async () => {
  const broken = setUp("#!/bin/sh\necho Failed to connect to bus >&2; exit 1\n");
  expect((await broken.service(["install"])).stderr).toMatch(/Failed to connect to bus\n.*snaffle daemon start/);
  expect(broken.project.has(UNIT)).toBe(false);
  expect((await broken.service(["install", "--port", "http"])).code).toBe(2);

  const { project, service } = setUp();
  const model = await project.serve([{ text: "Slow.", delayMs: 600_000 }]);
  const session = await (await runDaemon(project, model.env)).session();
  await session.call("session.send", { inputId: "1", text: "Work." });
  await until(() => model.requests.length === 1);
  expect((await service(["install"])).stderr).toContain("The daemon is at work");
  expect(project.has(UNIT)).toBe(false);
});
