import { readFileSync, statSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { shell } from "../../src/features/shell/index.ts";
import { openInProcess } from "../support/host.ts";
import { bash, createProject, KEY, read, until } from "../support/project.ts";
import { awaitFile, playCommands } from "./support.ts";

const WAYS = [
  ["in the sandbox", ""],
  ["without a sandbox", "[sandbox]\nenabled = false\n"],
];
const savedPath = (text) => /: (\/\S+\.txt)\]/.exec(text)[1];

test.for(WAYS)("commands behave as in a script, %s", async ([, config]) => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", config);
  project.put("it's here/file", "");
  const cases = [
    ["echo out; echo err >&2; echo named > /dev/stderr; echo last > /dev/stdout", "out\nerr\nnamed\nlast"],
    ["cat; read answer; echo $?", "1"],
    ["cd /; export LEFT=1; f() { :; }; set -e; echo set", "set"],
    ['echo "$PWD ${LEFT-unset} $(type -t f)-$#"', `${project.workspace} unset -0`],
    [bash("pwd", { cwd: "it's here" }), project.path("it's here")],
    ["cat <<'END'\n  it's $x \\n é\nEND", "  it's $x \\n é"],
    ["true\nno-such-program", "bash: line 2: no-such-program: command not found\nExit code 127"],
    ["echo before; exec sh -c 'exit 3'", "before\nExit code 3"],
    ["sleep 0.01 & wait; ls /proc/self/fd | grep -x . | xargs", "0 1 2 3"],
    ["sh -c 'kill -INT $$; echo ignored'; echo $?", "130"],
    ["yes | head -1", "y"],
    ["printf 'a\\0b\\0'", "a\nb"],
    ["echo before; head -c 300000 /bin/bash; echo; echo after", expect.stringMatching(/^before\n\[binary[^\0]*after$/)],
    [`wc -c <<'END'\n${"x".repeat(300_000)}\nEND`, "300001"],
    ["true", "(no output)"],
  ];
  const run = await playCommands(
    project,
    cases.map(([step]) => step),
  );

  expect(run.texts).toEqual(cases.map(([, text]) => text));
  expect([run.result(0).isError, run.result(6).isError].map(Boolean)).toEqual([false, true]);
});

test("commands get the user's PATH as it is, and no key", async () => {
  const project = createProject();
  project.put(".venv/bin/python", "#!/bin/sh\necho from the venv\n", 0o755);
  for (const name of [".profile", ".bash_profile", ".bashrc"]) project.put(`~/${name}`, "PATH=/usr/bin:/bin\n");
  const PATH = `${project.path(".venv/bin")}:${project.env.PATH}`;
  const { texts } = await playCommands(
    project,
    [
      "python",
      "echo $PATH",
      bash("echo $PATH", { unsandboxed: true }),
      "cat /proc/[0-9]*/environ | tr '\\0' '\\n' > seen",
    ],
    { env: { PATH } },
  );

  expect(texts.slice(0, 3)).toEqual(["from the venv", PATH, PATH]);
  expect(project.text("seen")).toContain("LANG=");
  expect(project.text("seen")).not.toContain(KEY);
});

test("long output keeps both ends, and the rest can be read, with secrets masked", async () => {
  const project = createProject();
  project.put("key", KEY);
  let saved;
  const run = await playCommands(project, [
    "seq 20000; head -c 9 key; sleep 0.1; tail -c +10 key; echo; seq 20001 40000; exit 4",
    ({ text }) => bash(`grep -c . ${(saved = savedPath(text))}; touch ${saved}`),
    () => read(saved, { offset: 15_000, limit: 1 }),
  ]);

  expect(run.texts[0]).toMatch(
    /^1\n2\n[\d\n]+\[[\d.]+k characters left out\. The whole[^\n]+\][\d\n]+\n40000\nExit code 4$/,
  );
  expect(run.texts[0].length).toBeLessThan(30_000);
  expect(run.texts[1]).toMatch(/^40001\n.*Read-only file system/);
  expect(run.texts[2]).toContain("15000");
  expect(readFileSync(saved, "utf8")).toMatch(/\n20000\n\[secret:\w+\]\n20001\n/);
});

test("saved output has a size cap, and keeps the newest part", async () => {
  const { texts } = await playCommands(createProject(), [
    "echo first; yes 'crashed again' | head -c 150000000; echo newest",
  ]);

  const path = savedPath(texts[0]);
  expect(texts[0]).toMatch(/^first\n[^]*Its last [\d.]+M bytes[^]*newest$/);
  expect(statSync(path).size).toBeLessThanOrEqual(64 * 2 ** 20);
  const saved = readFileSync(path, "latin1");
  expect([saved.slice(0, 14), saved.slice(-7)]).toEqual(["crashed again\n", "newest\n"]);
});

test("old saved output goes once a session has too much", async () => {
  const project = createProject();
  let first;
  const { texts } = await playCommands(project, [
    "seq 20000",
    ({ text }) => (truncateSync((first = savedPath(text)), 300 * 2 ** 20), bash("seq 20001")),
  ]);

  expect([first, savedPath(texts[1])].map(project.has)).toEqual([false, true]);
});

test("output is shown while the command runs, with secrets masked", async () => {
  const project = createProject();
  project.put("key", KEY);
  const model = await project.serve([
    bash(`head -c 9 key; sleep 0.1; tail -c +10 key; echo " seen"; ${awaitFile("go")}`),
  ]);
  const session = await openInProcess(project, model, [shell], { settings: {} });
  let shown = "";
  await session.watch(0, ({ delta }) => delta?.type === "output" && (shown += delta.text));
  const running = session.run("Go.");
  await until(() => shown.includes("seen"));
  project.put("go", "yes");
  await running;

  expect(shown).toMatch(/^\[secret:\w+\] seen\n$/);
});

test("a timeout is in milliseconds, or in seconds where it is too small for that", async () => {
  const { texts } = await playCommands(createProject(), [
    bash("echo begun; sleep 600", { timeout: 1500 }),
    bash("sleep 0.2; echo finished", { timeout: 30 }),
  ]);

  expect(texts[0]).toMatch(/^begun\nTimed out after 1\.5s/);
  expect(texts[1]).toBe("finished");
});

test("a cwd that is no folder is an error, and nothing runs", async () => {
  const project = createProject();
  const { texts } = await playCommands(project, [bash("touch ran", { cwd: "missing" })]);

  expect(texts[0]).toBe(`cwd ${project.path("missing")} is not a folder.`);
  expect(project.has("ran")).toBe(false);
});
