import { readdirSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, test } from "vitest";
import { awaitFile, listen, playCommands, processesOf, YOLO } from "../exec/support.ts";
import { bash, createProject, KEY, until } from "../support/project.ts";
import { act, freePort, serverOn, start } from "./support.ts";

const sleepers = (project) =>
  processesOf(project)
    .filter((line) => /^sleep \d{3}$/.test(line))
    .sort();

test("a server is reached from commands and from outside unasked, and can be restarted on its port", async () => {
  const port = await freePort();
  let outside;
  const { texts, code } = await playCommands(
    createProject(),
    [
      start(`sleep 0.3; ${serverOn(port)}`, { port }),
      bash(`curl -s localhost:${port}/inside; sleep 0.2`),
      async () => ((outside = await (await fetch(`http://127.0.0.1:${port}`)).text()), act("list")),
      act("stop", { id: "p1" }),
      start(serverOn(port), { port }),
      bash(`curl -s 127.0.0.1:${port}`),
      act("stop"),
      bash(
        serverOn(port).replace(`listen(${port})`, `listen(${port}, function () { console.log("free"); this.close() })`),
      ),
    ],
    { args: [] },
  );

  expect(texts[0]).toMatch(new RegExp(`^Saw port ${port}\\. p1 running for .*, port ${port}\\.$`));
  expect(texts[1]).toMatch(/^hello\n\n\[Process p1 \(sleep 0.3.*\) printed\]\nGET \/inside$/);
  expect(texts[2]).toContain(`port ${port}: sleep 0.3`);
  expect(texts[3]).toMatch(/p1 stopped\.$/);
  expect(texts[4]).toContain("Saw port");
  expect([code, outside, texts[5].slice(0, 5), texts[7]]).toEqual([0, "hello", "hello", "free"]);
});

test("a port that the user's own program holds is not taken for the process's", async () => {
  const port = await listen(createServer());
  const run = await playCommands(createProject(), [start(serverOn(port), { port })]);
  expect(run.texts[0]).toMatch(/EADDRINUSE[^]*It ended without port \d+\. p1 exited with code 1\.$/);
});

describe.each([
  ["in the sandbox", {}],
  ["outside it", { unsandboxed: true }],
])("%s", (_, where) => {
  test("a terminal shows its prompt, takes lines and takes Ctrl+C", async () => {
    const script = `[ -t 0 ] && read -p "Name? " name; trap 'echo bye; exit 7' INT; echo "hi $name!"; while :; do sleep 0.1; done`;
    const { texts } = await playCommands(createProject(), [
      start(script, { ...where, pty: true, text: "Name?" }),
      act("send", { input: "Ada", text: "!" }),
      act("send", { input: "\x03", text: "never" }),
    ]);

    expect(texts[0]).toMatch(/^Name\?\nSaw "Name\?"\. p1 running/);
    expect(texts[1]).toMatch(/^Ada\nhi Ada!\nSaw/);
    expect(texts[2]).toMatch(/bye\nIt ended without "never"\. p1 exited with code 7\.$/);
  });

  test("stop ends the whole tree, and only that", async () => {
    const project = createProject();
    let left;
    await playCommands(project, [
      start("echo up; sleep 666", { ...where, text: "up" }),
      start(`setsid sleep 601 & (sleep 602 &); trap '' TERM; echo up; sleep 603`, { ...where, text: "up", pty: true }),
      async () => (await until(() => sleepers(project).length === 4), act("stop", { id: "p2" })),
      () => ((left = sleepers(project)), "Done."),
    ]);

    expect(left).toEqual(["sleep 666"]);
    expect(processesOf(project)).toEqual([]);
  });

  test("processes end after SIGKILL, and a resumed model is told once", async () => {
    const project = createProject();
    const steps = [
      start("true", where),
      start("echo up; sleep 600", { ...where, text: "up", pty: true }),
      bash("sleep 601"),
    ];
    const run = await project.begin(steps, { args: YOLO });
    await until(() => sleepers(project).length === 2);
    run.child.kill("SIGKILL");
    await run.ended;
    await expect.poll(() => processesOf(project), { timeout: 10_000 }).toEqual([]);

    await project.play([start("true")], { args: ["--continue"] });
    const told = project.events().filter(({ source }) => source === "shell");
    expect(told.map(({ parts }) => parts[0].text)).toEqual([
      expect.stringContaining("closed: p2 (echo up; sleep 600)."),
    ]);
    expect(JSON.stringify(project.events())).toContain("p3 exited");
  });

  test("a bash call that outlives its timeout goes on, and its end is reported once", async () => {
    const project = createProject();
    const { texts } = await playCommands(project, [
      bash(`echo begun; ${awaitFile("go")}; echo finished; exit 4`, { ...where, timeout: 1000 }),
      act("send", { input: "x" }),
      () => (project.put("go", "1"), act("wait")),
      bash("echo next"),
      act("logs"),
    ]);

    expect(texts[0]).toMatch(/^begun\nTimed out after 1s, and goes on as process p1\./);
    expect(texts[1]).toContain("has no input");
    expect(texts.slice(2)).toEqual([
      "finished\np1 exited with code 4.",
      "next",
      "begun\nfinished\np1 exited with code 4.",
    ]);
  });
});

test("commands and input pass the gate", async () => {
  const project = createProject();
  project.put(".snaffle/config.toml", '[permissions]\ndeny = ["Bash(touch:*)"]\n');
  const { texts } = await playCommands(project, [
    start("touch a"),
    start("echo up; bash", { text: "up" }),
    act("send", { input: "touch b" }),
    act("send", { input: "touch c; if true; then" }),
    act("send", { input: "tou\x7fuch d" }),
    act("send", { input: "echo $((6 * 7))", text: "42" }),
    act("send", { input: "\x04", text: "never" }),
    start("node -i", { text: ">" }),
    act("send", { input: "[6].map((x) => x * 7)", text: "42" }),
  ]);

  for (const index of [0, 2]) expect(texts[index]).toContain("Refused: The rule Bash(touch:*)");
  expect(texts[3]).toMatch(/parse/);
  expect(texts[4]).toContain("control keys");
  expect(texts[5]).toMatch(/^42\n/);
  expect(texts[6]).toContain("p1 exited with code 0");
  expect(texts[8]).toContain("[ 42 ]");
  expect(["a", "b", "c", "d"].filter(project.has)).toEqual([]);
});

test("a flood is reported briefly, its log is capped, masked and removed, and a line in its midst is found", async () => {
  const project = createProject();
  project.put("key", KEY);
  const flood = (megabytes) => `yes "crashed, and starting again" | head -c ${megabytes}000000`;
  let log;
  let size;
  const { texts } = await playCommands(project, [
    start(`${flood(3)}; echo needle; ${flood(3)}; read; ${flood(70)}; echo; cat key; echo; echo 1 > done; sleep 600`, {
      text: "needle",
    }),
    act("send", { input: "", timeout: 1 }),
    bash(`${awaitFile("done")}; sleep 0.3`),
    act("logs"),
    () => {
      const saved = readdirSync(project.home, { recursive: true }).find((name) => name.includes("output-"));
      size = statSync((log = `${project.home}/${saved}`)).size;
      return "Done.";
    },
  ]);

  expect(texts[0]).toContain('Saw "needle"');
  expect(texts.slice(0, 3).every((text) => text.length < 6200)).toBe(true);
  expect(texts[3]).toMatch(/Its last .* bytes: \S+output-[^]*\[secret:\w+\]\np1 running/);
  expect(size).toBeLessThanOrEqual(64 * 2 ** 20);
  expect(project.has(log)).toBe(false);
});

test("mistakes get a message that says what to do", async () => {
  const { texts } = await playCommands(createProject(), [
    act("logs"),
    act("start"),
    start("true", { cwd: "nowhere" }),
    start("sleep 600", { text: "ready", timeout: 1 }),
    act("stop", { id: "p9" }),
    act("wait", { port: 70_000 }),
  ]);

  const expected = [
    "No process has been",
    "start needs command",
    "is not a folder",
    'No "ready" after 1s. p1 running',
    "ids: p1.",
    "1 to 65535",
  ];
  expect(texts).toEqual(expected.map((text) => expect.stringContaining(text)));
});

test("the tool is small, and absent with --bare", async () => {
  const project = createProject();
  const specOf = async (args) => {
    await project.play([], { args });
    return project
      .events()
      .find(({ tools }) => tools)
      .tools.find(({ name }) => name === "process");
  };
  expect(JSON.stringify(await specOf([])).length / 4).toBeLessThanOrEqual(170);
  expect(await specOf(["--bare"])).toBeUndefined();
});
