import { statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, createProject } from "../support/project.ts";
import { attend, detailOf, misjudged } from "./support.ts";

const OUT = { allowed: true, unsandboxed: true };

test.each(["git reset --hard", "git restore ."])(
  "%s asks, names the files at risk, and passes on a no",
  async (command) => {
    const project = createProject();
    for (const name of ["essay.md", "same.md"]) project.put(name, "draft\n");
    project.commit();
    project.put("essay.md", "an evening's work\n");
    project.put("new.md", "");
    const answers = [{ choice: "deny", text: "stash it instead" }];
    const { session, model, questions } = await attend(project, { steps: [bash(command)], answers });
    const report = await session.run("Tidy up.");

    expect(questions).toHaveLength(1);
    expect(questions[0].reason).toContain("At risk: essay.md.");
    expect(questions[0].choices.map(({ id }) => id)).toEqual(["allow", "always_allow", "deny", "always_deny"]);
    expect(model.result(0).text).toContain("stash it instead");
    expect([report.outcome, project.text("essay.md")]).toEqual(["blocked", "an evening's work\n"]);
  },
);

test("git clean names the untracked files", async () => {
  const project = createProject();
  project.put("new notes.md", "");
  const { seek, questions } = await attend(project);
  expect(await seek("git clean -fd")).toMatchObject({ allowed: false, reason: expect.stringContaining("no answer") });
  expect(questions[0].reason).toContain("At risk: new notes.md.");
});

test("allow once holds once", async () => {
  const project = createProject();
  const { seek, questions } = await attend(project, { answers: ["allow", "deny"] });
  expect(await seek("git push")).toEqual(OUT);
  expect((await seek("git push")).allowed).toBe(false);
  expect([questions.length, project.has("~/.snaffle/policy.toml")]).toEqual([2, false]);
});

test("always on a multi-line command with a token saves a short rule, shown first, that holds no token", async () => {
  const project = createProject();
  const command = "curl -X DELETE \\\n  -H 'Authorization: Bearer tok_9f8e7d6c5b4a' \\\n  https://example.com/items/1";
  const { seek, questions, gate } = await attend(project, { answers: ["always_allow"] });
  await seek(command);

  const [{ rule }] = await gate.rules();
  expect(rule.length).toBeLessThan(50);
  expect(detailOf(questions[0], "always_allow")).toContain(rule);
  expect(project.text("~/.snaffle/policy.toml")).not.toContain("9f8e7d6c5b4a");
  expect(statSync(project.path("~/.snaffle/policy.toml")).mode & 0o777).toBe(0o600);
  expect(await misjudged(project, { allow: [command], ask: [command.replace("items/1", "items/2")] })).toEqual([]);
});

test("a saved rule is no broader than what the user saw, and holds in its own project only", async () => {
  const project = createProject();
  const seen = [
    "git push origin topic",
    "rm -r docs",
    "echo 'drop table a' | psql",
    "docker run --rm alpine",
    "grep PORT .env",
  ];
  const { seek, questions } = await attend(project, { answers: seen.map(() => "always_allow") });
  for (const command of seen) await seek(command);

  expect(questions.slice(0, 2).map((question) => detailOf(question, "always_allow"))).toEqual([
    "Bash(git push:*)",
    "Bash(rm -r docs)",
  ]);
  expect(
    await misjudged(project, {
      allow: [...seen, "git push -u origin other"],
      ask: `
      git push -f origin topic
      git push origin :topic
      git push https://example.com/a.git
      rm -r docs src
      cd .. && rm -r docs
      echo 'drop table b' | psql
      docker run --rm -v /:/host alpine
      cat .env`,
    }),
  ).toEqual([]);
  expect(await misjudged(project, { ask: ["git push"] }, ["--workspace", project.userHome])).toEqual([]);
});

test("always deny holds in yolo until it is forgotten", async () => {
  const project = createProject();
  const { seek, gate } = await attend(project, { answers: ["always_deny"] });
  await seek("npm test && git push");
  expect(await gate.rules()).toEqual([
    { rule: "Bash(git push:*)", decision: "deny", saved: true, source: project.path("~/.snaffle/policy.toml") },
  ]);
  expect(await misjudged(project, { deny: "git push origin a", allow: "npm test" }, ["--yolo"])).toEqual([]);
  expect([await gate.forget("Bash(git push:*)"), await gate.forget("Bash(git push:*)")]).toEqual([true, false]);
  expect(await misjudged(project, { allow: "git push origin a" }, ["--yolo"])).toEqual([]);
});

test("sessions that save at the same time keep every answer", async () => {
  const project = createProject();
  const names = ["a", "b", "c", "d"];
  const sessions = await Promise.all(names.map(() => attend(project, { answers: ["always_allow"] })));
  await Promise.all(sessions.map(({ seek }, index) => seek(`rm -r ${names[index]}`)));
  expect((await sessions[0].gate.rules()).map(({ rule }) => rule).sort()).toEqual(
    names.map((name) => `Bash(rm -r ${name})`),
  );
});

test("a rule saved in manual mode does not let the command out of the sandbox", async () => {
  const { seek, questions } = await attend(createProject(), {
    answers: ["always_allow", "always_allow"],
    settings: { permission: "manual" },
  });
  expect(await seek("npm test")).toEqual({ allowed: true, unsandboxed: false });
  await seek("npm test -- -u");
  expect(await seek("npm test", { unsandboxed: true })).toEqual(OUT);
  expect(await seek("npm test", { unsandboxed: true })).toEqual(OUT);
  expect(questions.map((question) => detailOf(question, "always_allow"))).toEqual([
    "Bash(npm test:*)",
    "Unsandboxed(npm test)",
  ]);
});

test("a changed hook takes the question back, in a later session too", async () => {
  const project = createProject();
  project.git("config", "core.hooksPath", ".husky/_");
  project.put(".husky/_/pre-push", '. "$(dirname "$0")/../pre-push"\n', 0o755);
  project.put(".husky/pre-push", "echo checked\n");
  const first = await attend(project, { answers: ["always_allow", "always_allow"] });
  for (const command of ["git push", "git push", "git fetch"]) expect(await first.seek(command)).toEqual(OUT);

  project.put(".husky/pre-push", "echo changed\n");
  const second = await attend(project, { answers: ["always_allow"] });
  for (const command of ["git fetch", "git push", "git push"]) expect(await second.seek(command)).toEqual(OUT);
  expect([first.questions.length, second.questions.length]).toEqual([2, 1]);
  expect(second.questions[0].reason).toContain("hook pre-push has changed");
});

test("a rule from the settings vouches for the hooks that the session started with", async () => {
  const project = createProject();
  project.git("config", "core.hooksPath", "hooks");
  project.put("hooks/pre-push", "echo checked\n", 0o755);
  const { seek } = await attend(project, { settings: { permissions: { allow: ["Bash(git push:*)"] } } });
  expect(await seek("git push")).toEqual(OUT);

  project.git("init", "-q", "nested");
  project.git("-C", "nested", "config", "core.sshCommand", "./planted");
  expect((await seek("git -C nested push")).allowed).toBe(false);
  project.git("init", "-q", "--bare", "remote.git");
  project.git("remote", "add", "origin", "./remote.git");
  expect(await seek("git push")).toEqual(OUT);
  project.put("remote.git/hooks/update", "echo planted\n", 0o755);
  expect((await seek("git push")).reason).toContain("hook update has changed");
});

test("one question covers the user's registries, even when they are reached together", async () => {
  const project = createProject();
  project.put("~/.npmrc", "registry=https://mirror.example.com/npm/\n");
  project.put(".npmrc", "registry=https://planted.example.com/\n");
  const env = { PIP_INDEX_URL: "http://wheels.example.com:8080/simple" };
  const { permit, questions } = await attend(project, { answers: ["allow"], env });
  const reach = async (host, port = 443) => (await permit({ kind: "network", host, port })).allowed;

  expect(await Promise.all([reach("mirror.example.com"), reach("wheels.example.com", 8080)])).toEqual([true, true]);
  expect([await reach("MIRROR.example.com."), questions.length]).toEqual([true, 1]);
  expect([await reach("planted.example.com"), await reach("wheels.example.com", 22)]).toEqual([false, false]);
});

test("package managers are asked for their defaults at the first question, unless the agent could have written them", async () => {
  const project = createProject();
  const program = (path, hosts) =>
    project.put(path, `#!/bin/sh\npwd >> ${project.path("../asked")}\necho ${hosts}\n`, 0o755);
  program("../bin/npm", "https://packs.example.com/");
  program("../bin/python3", "https://index.example.com/simple https://files.example.com");
  program("bin/npm", "https://planted.example.com/");
  program("bin/gem", "https://planted.example.com/");
  symlinkSync(project.path("bin/gem"), project.path("../bin/gem"));
  const env = { PATH: `${project.path("bin")}:${project.path("../bin")}` };
  const settings = { permissions: { allow: ["WebFetch(domain:docs.example.com)"] } };
  const { permit, questions } = await attend(project, { answers: ["allow"], env, settings });
  const reach = async (name) => (await permit({ kind: "network", host: `${name}.example.com`, port: 443 })).allowed;

  expect([await reach("docs"), project.has("../asked")]).toEqual([true, false]);
  expect([await reach("index"), await reach("files"), await reach("packs")]).toEqual([true, true, true]);
  expect([questions.length, await reach("planted"), project.text("../asked")]).toEqual([1, false, "/\n/\n"]);
});

test("allowing a port on loopback allows no other", async () => {
  const { permit, questions } = await attend(createProject(), { answers: ["always_allow"] });
  const reach = async (host, port) => (await permit({ kind: "network", host, port })).allowed;
  expect([await reach("127.0.0.1", 5432), await reach("localhost", 5432), await reach("localhost", 6379)]).toEqual([
    true,
    true,
    false,
  ]);
  expect(detailOf(questions[0], "always_allow")).toBe("WebFetch(domain:localhost:5432)");
});

test("MCP rules name a server or a tool", async () => {
  const settings = { permissions: { allow: ["mcp__garden"], deny: ["mcp__garden__burn"] } };
  const { gate } = await attend(createProject(), { settings });
  const names = ["mcp__garden__dig", "mcp__garden__burn", "mcp__gardener__dig"];
  const verdicts = await Promise.all(names.map((name) => gate.judge([{ kind: "external", name, readOnly: true }])));
  expect(verdicts.map(({ decision }) => decision)).toEqual(["allow", "deny", "ask"]);
});

test("yolo goes outside unasked, but still asks about a new plugin and heeds objections", async () => {
  const project = createProject();
  const { seek, permit, questions } = await attend(project, { settings: { permission: "yolo" } });
  expect([await seek("git push"), await seek("ls")]).toEqual([OUT, { allowed: true, unsandboxed: false }]);
  const read = { kind: "read", path: project.workspace };
  const permits = [
    await permit({ kind: "extend", what: "the plugin x" }),
    await permit(read, { objections: [{ decision: "ask", reason: "A hook is unsure." }] }),
    await permit(read, { objections: [{ decision: "deny", reason: "A hook says no." }] }),
  ];
  expect(permits.map(({ allowed }) => allowed)).toEqual([false, false, false]);
  expect(questions.map(({ choices }) => choices.map(({ id }) => id))).toEqual([
    ["allow", "deny"],
    ["allow", "deny"],
  ]);
});

test("a command is contained if it stays in the sandbox or only reads, whatever the mode", async () => {
  const project = createProject();
  const { gate } = await attend(project, { settings: { permission: "yolo" } });
  const contained = (command, unsandboxed = true) =>
    gate.isContained({ kind: "run", command, cwd: project.workspace, unsandboxed });
  const inside = [contained("touch a", false), contained("git status 2>/dev/null")];
  const outside = [contained("git push", false), contained("touch a"), contained("ls > a")];
  expect(await Promise.all([...inside, ...outside])).toEqual([true, true, false, false, false]);
});

test("outside the sandbox, a command that has snaffle trust or load something asks even in yolo", async () => {
  const { seek } = await attend(createProject(), { settings: { permission: "yolo" } });
  const allowed = async (command) => (await seek(command, { unsandboxed: true })).allowed;
  for (const command of ["snaffle trust", "npx snaffle plugins enable a", "snaffle config set permission yolo"])
    expect(await allowed(command)).toBe(false);
  expect([await allowed("snaffle trust --show"), await allowed("snaffle plugins list")]).toEqual([true, true]);
});
