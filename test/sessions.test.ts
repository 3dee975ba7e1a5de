import { appendFileSync, readFileSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, createProject, MODELS, read, until } from "./support/project.ts";

const JSON_OUT = ["--output-format", "json"];
const CONTINUE = { prompt: "Go on.", args: ["--continue", ...JSON_OUT] };
const texts = (request) => request.blocks.map(({ text }) => text);

test.for(Object.keys(MODELS))("--continue sends the earlier prompt unchanged on the %s wire", async (wire) => {
  const project = createProject();
  project.put("AGENTS.md", "Indent with tabs.\n");
  project.put("notes.txt", "a line of notes\n".repeat(900));
  const first = await project.play([{ thinking: "Read it.", calls: [read("notes.txt")] }], { wire, args: JSON_OUT });
  project.put("AGENTS.md", "Indent with spaces.\n");
  const second = await project.play([], { ...CONTINUE, wire, bindThinking: true });

  const before = texts(first.requests.at(-1));
  expect(before.join()).toContain("Indent with tabs.");
  expect(texts(second.requests[0])).toEqual([
    ...before,
    "Done.",
    expect.stringContaining("Indent with spaces."),
    "Go on.",
  ]);
  expect(second.record().session_id).toBe(first.record().session_id);
});

test("a killed run resumes: what finished is kept, and nothing runs again", async () => {
  const project = createProject();
  const run = await project.begin([
    [
      bash("echo one >> tally; echo first-$((6 * 7))"),
      bash("echo two >> tally; sleep 60"),
      bash("echo three >> tally"),
    ],
  ]);
  await until(() => project.has("tally") && project.text("tally").includes("two"));
  run.child.kill("SIGKILL");
  await run.ended;
  appendFileSync(project.logs()[0], '{"seq":99,"type":"tool.fini');

  const resumed = await project.play([], CONTINUE);
  const results = resumed.requests[0].blocks.filter(({ kind }) => kind === "result").map(({ text }) => text);
  expect(results).toEqual([
    expect.stringContaining("first-42"),
    expect.stringContaining("outcome is unknown"),
    expect.stringContaining("not run"),
  ]);
  expect([resumed.code, project.text("tally"), project.logs().length]).toEqual([0, "one\ntwo\n", 1]);
});

test("a session that is open elsewhere goes on in a listed fork", async () => {
  const project = createProject();
  const first = await project.begin([{ text: "Slow.", delayMs: 60_000 }], { prompt: "The first task." });
  await until(() => first.requests.length > 0 && project.logs().length > 0);
  const second = await project.play([], CONTINUE);
  const listed = JSON.parse((await project.snaffle(["sessions", "list", "--json"])).stdout);

  expect(second.stderr).toContain("fork");
  expect(second.requests[0].text).toContain("The first task.");
  expect(listed).toMatchObject([{ id: second.record().session_id, forkOf: listed[1].id }, {}]);
  expect((await project.snaffle(["sessions", "remove", listed[1].id])).stderr).toContain("open in another snaffle");
});

test("--fork leaves the original as it was, and --resume takes the start of an id from any folder", async () => {
  const project = createProject();
  const { session_id, session_path } = (await project.play([], { prompt: "The root.", args: JSON_OUT })).record();
  const before = readFileSync(session_path, "utf8");
  const fork = await project.play([], { prompt: "A branch.", args: ["--resume", session_id, "--fork"] });
  expect(fork.requests[0].text).toContain("The root.");
  expect(readFileSync(session_path, "utf8")).toBe(before);

  const resumed = await project.play([bash("pwd")], {
    args: ["--resume", session_id.slice(0, 6)],
    cwd: project.userHome,
  });
  expect(resumed.requests[0].text).not.toContain("A branch.");
  expect(resumed.result(0).text).toContain(project.workspace);
});

test("--continue takes this folder's session, however old, with its own model", async () => {
  const project = createProject();
  await project.play([], { prompt: "Here.", wire: "chat" });
  const longAgo = new Date(Date.now() - 200 * 86_400_000);
  utimesSync(project.logs()[0], longAgo, longAgo);
  project.put("../other/x", "");
  await project.play([], { prompt: "Elsewhere.", args: ["--workspace", "../other"] });

  const run = await project.play([], { ...CONTINUE, env: { SNAFFLE_MODEL: "" } });
  expect([run.requests[0].wire, texts(run.requests[0]).slice(-3)]).toEqual(["chat", ["Here.", "Done.", "Go on."]]);
});

test("sessions are listed, shown and removed, and are private", async () => {
  const project = createProject();
  await project.play([bash("echo hi"), "Said hi."], { prompt: "Say hi." });
  expect([statSync(project.home).mode & 0o777, statSync(project.logs()[0]).mode & 0o777]).toEqual([0o700, 0o600]);
  const [id] = (await project.snaffle(["sessions"])).stdout.match(/\w{8}-\w{8}(?= .* Say hi\.)/);

  expect((await project.snaffle(["sessions", "show", id])).stdout).toMatch(/> Say hi\.\n\n· bash echo hi\nSaid hi\.\n/);
  expect((await project.snaffle(["sessions", "remove", id])).code).toBe(0);
  expect(project.logs()).toEqual([]);
  expect(await project.play([], CONTINUE)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no earlier session"),
  });
});

test.for([
  ["a damaged line", (log) => log.replace('"turn.started"', "'oops"), /\.jsonl:\d+ is damaged/],
  ["a newer format", (log) => log.replace('"version":1', '"version":99'), /newer snaffle/],
])("a log with %s is named and left alone", async ([, spoil, message]) => {
  const project = createProject();
  await project.play([]);
  const [path] = project.logs();
  const spoiled = spoil(readFileSync(path, "utf8"));
  writeFileSync(path, spoiled);

  expect(await project.play([], CONTINUE)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  expect(readFileSync(path, "utf8")).toBe(spoiled);
  expect((await project.snaffle(["sessions", "list"])).code).toBe(0);
});

test("an AGENTS.md that links out of the workspace is not sent", async () => {
  const project = createProject();
  project.put("~/.ssh/id_ed25519", "a private key");
  symlinkSync(project.path("~/.ssh/id_ed25519"), project.path("AGENTS.md"));
  expect((await project.play([])).requests[0].text).not.toContain("a private key");
});
