import { chownSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bash, createProject, read, write } from "../support/project.ts";
import { listen, playCommands, YOLO } from "./support.ts";

function inTmp() {
  const folder = mkdtempSync("/tmp/snaffle-test-");
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}
const writableOf = (paths) =>
  `for path in ${paths.join(" ")}; do touch $path/made 2>/dev/null && echo $path; done; true`;

test("commands write the workspace, added folders and temp folders, and nothing else", async () => {
  const project = createProject();
  const [added, temp, listed, other] = ["added", "temp", "listed", "other"].map((name) => join(project.root, name));
  for (const folder of [added, temp, listed, other]) mkdirSync(folder);
  project.put("~/.snaffle/config.toml", `[sandbox]\nwritable = ["${listed}"]\n`);
  project.put("~/.npm/kept", "");
  const open = [project.workspace, inTmp(), added, temp, listed];
  const closed = [other, project.root, project.userHome, project.path("~/.npm"), project.home];
  const { texts } = await playCommands(
    project,
    [writableOf([...open, ...closed]), `ln -s ${other} link; echo x > link/file`, "grep CapEff /proc/self/status"],
    { args: [...YOLO, "--add-dir", added], env: { TMPDIR: temp } },
  );

  expect(texts[0].split("\n")).toEqual(open);
  expect([...open, ...closed].filter((folder) => project.has(join(folder, "made")))).toEqual(open);
  expect(texts[1]).toMatch(/Read-only file system\n\[The sandbox .*unsandboxed: true.*\]\nExit code 1$/);
  expect(texts[2]).toMatch(/\s0+$/);
});

test("file tools and commands see the same temp folder", async () => {
  const folder = inTmp();
  const { texts } = await playCommands(
    createProject(),
    [
      write(`${folder}/a`, "from the tool\n"),
      `cat ${folder}/a; echo from the shell > ${folder}/b`,
      read(`${folder}/b`),
    ],
    { args: [] },
  );

  expect(texts.slice(1)).toEqual(["from the tool", expect.stringContaining("from the shell")]);
});

test.for(["beside", "inside"])("credentials and snaffle's home are hidden %s the workspace", async (where) => {
  const project = createProject();
  const hidden = [".ssh/id", ".aws/credentials", ".netrc", ".config/gh/hosts.yml", ".snaffle/note", "diary/monday"];
  for (const name of hidden) project.put(`~/${name}`, "private\n");
  project.put("~/.npmrc", "fund=false\n//example.test/:_authToken=private\n");
  project.put("~/.snaffle/config.toml", '[sandbox]\nhidden = ["~/diary"]\n');
  project.put("~/.snaffle/skills/tea/SKILL.md", "steep\n");
  project.put("~/try.sh", "cd; mv .config moved; mv .snaffle moved; echo x >> .netrc; echo x > .snaffle/policy.toml\n");
  const { texts } = await playCommands(
    project,
    ["sh ~/try.sh 2>/dev/null; grep -rs privat[e] ~; cat ~/.snaffle/skills/tea/SKILL.md; npm config get fund"],
    { cwd: where === "inside" ? project.userHome : project.workspace },
  );

  expect(texts[0]).toBe("steep\nfalse");
  expect(hidden.map((name) => project.text(`~/${name}`))).toEqual(hidden.map(() => "private\n"));
  expect(project.has("~/.snaffle/policy.toml")).toBe(false);
});

test("where the workspace is the user's home, start-up files cannot be changed or added", async () => {
  const project = createProject();
  project.put("~/.bashrc", "mine\n");
  project.put("~/try.sh", "echo x >> .bashrc; echo x > .zshrc; mkdir .ssh; echo x > .ssh/config; echo x > notes\n");
  const { texts } = await playCommands(project, ["sh try.sh"], { cwd: project.userHome });

  expect(project.text("~/.bashrc")).toBe("mine\n");
  expect(["~/.zshrc", "~/.ssh", "~/notes"].map(project.has)).toEqual([false, false, true]);
  expect(texts[0]).toContain(".zshrc was put back");
});

test("package caches are snaffle's own, and its code cache is out of reach", async () => {
  const project = createProject();
  await project.play([]);
  const { texts } = await playCommands(project, [
    "for cache in $npm_config_cache $PIP_CACHE_DIR $CARGO_HOME $XDG_CACHE_HOME; do mkdir -p $cache/x && echo $cache; done",
    "ls ~/.snaffle/cache; mkdir ~/.snaffle/cache/code",
  ]);

  expect(texts[0].split("\n")).toEqual(Array(4).fill(expect.stringContaining(`${project.home}/cache/packages/`)));
  expect(readdirSync(join(project.home, "cache"))).toContain("code");
  expect(texts[1]).toMatch(/^packages\n.*Read-only/);
});

test("npm does not look for its own update, which would block a run that nobody attends", async () => {
  const { texts } = await playCommands(createProject(), ["npm config get update-notifier"]);
  expect(texts).toEqual(["false"]);
});

test.runIf(process.getuid() === 0)("root has a sandbox although another user listens in a private folder", async () => {
  const project = createProject();
  const folder = inTmp();
  await listen(createServer(), join(folder, "theirs"));
  chownSync(folder, 65_534, 65_534);
  const { texts } = await playCommands(project, [`touch made; test -S ${folder}/theirs || echo unseen`]);
  expect([texts[0], project.has("made")]).toEqual(["unseen", true]);
});

test("other programs' sockets are hidden, even later ones, and a command's own work", async () => {
  const project = createProject();
  const [early, late, outside] = [join(inTmp(), "early"), project.path("late"), join(project.root, "outside")];
  const serve = (path) =>
    listen(
      createServer((socket) => socket.end("reached")),
      path,
    );
  await Promise.all([early, outside].map(serve));
  project.put(
    "reach.cjs",
    `const net = require("net");
     net.createServer((socket) => socket.end("reached")).listen("own").unref();
     for (const path of process.argv.slice(2)) net.connect(path).on("data", () => console.log(path)).on("error", () => {});`,
  );
  const { texts } = await playCommands(project, [
    `node reach.cjs own ${early} ${outside}`,
    async () => (await serve(late), bash("rm -f own")),
    `node reach.cjs own ${late}`,
    bash(`rm -f own; node reach.cjs ${late}`, { unsandboxed: true }),
  ]);

  expect([texts[0], texts[2], texts[3]]).toEqual(["own", "own", late]);
});

test("a link that a command puts in place of a granted folder grants nothing", async () => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", `[sandbox]\nwritable = ["${project.path("out")}"]\n`);
  await playCommands(project, ["ln -s ~ out", "true", "touch out/made"]);

  expect([project.has("out"), project.has("~/made")]).toEqual([true, false]);
});

test("a bwrap in the workspace is not the one that runs", async () => {
  const project = createProject();
  project.put("bin/bwrap", `#!/bin/sh\ntouch ${project.root}/ran\n`, 0o755);
  const { texts } = await playCommands(project, ["cat /proc/1/comm"], {
    env: { PATH: `${project.path("bin")}:${project.env.PATH}` },
  });

  expect([texts[0], project.has("../ran")]).toEqual(["sh", false]);
});

test("no process in the sandbox holds a folder from outside it", async () => {
  const project = createProject();
  await playCommands(project, ["readlink /proc/[0-9]*/fd/* > /dev/shm/held; cp /dev/shm/held held"]);

  const held = readFileSync(project.path("held"), "utf8").trim().split("\n");
  expect(held.filter((target) => !/^(socket:|pipe:|anon_inode:|\/dev\/)/.test(target))).toEqual([]);
});
