import { expect, test } from "vitest";
import { openSession } from "../skills/session.ts";
import { runDaemon } from "../support/daemon.ts";
import { bash, call, createProject, edit, KEY, read, until, write } from "../support/project.ts";
import { answering, doctor, hookSettings } from "./support.ts";

const USER = "~/.claude/settings.json";
const PROJECT = ".claude/settings.json";
const lines = (project, name) =>
  project
    .text(name)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("each event gets Claude Code's input, in order", async () => {
  const project = createProject();
  const events = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "SessionEnd",
  ];
  project.put(USER, hookSettings(...events.map((event) => [event, 'cat >> "$CLAUDE_PROJECT_DIR/seen"'])));
  const run = await project.play([write("a.txt", "it's $(x)\n"), read("missing.txt"), "All done."]);
  expect(run.code).toBe(0);
  const seen = lines(project, "seen");
  expect(seen).toMatchObject([
    { hook_event_name: "SessionStart", source: "startup", cwd: project.workspace, transcript_path: project.logs()[0] },
    { hook_event_name: "UserPromptSubmit", prompt: "Do the task." },
    {
      hook_event_name: "PreToolUse",
      tool_name: "Write",
      tool_input: { file_path: project.path("a.txt"), content: "it's $(x)\n" },
    },
    { hook_event_name: "PostToolUse", tool_name: "Write", tool_use_id: seen[2].tool_use_id },
    { hook_event_name: "PreToolUse", tool_name: "Read" },
    { hook_event_name: "PostToolUseFailure", error: expect.stringContaining("missing.txt") },
    { hook_event_name: "Stop", stop_hook_active: false, last_assistant_message: "All done." },
    { hook_event_name: "SessionEnd" },
  ]);
});

test.each([
  ["exit code 2", "echo noise; echo not today >&2; exit 2"],
  [
    "a denial",
    answering({ hookSpecificOutput: { permissionDecision: "deny", permissionDecisionReason: "not today" } }),
  ],
  [
    "a question that nobody answers",
    answering({ hookSpecificOutput: { permissionDecision: "ask", permissionDecisionReason: "not today" } }),
  ],
  ["the older decision", answering({ decision: "block", reason: "not today" })],
])("%s stops a call, even in yolo", async (_, command) => {
  const project = createProject();
  project.put(USER, hookSettings(["PreToolUse", command, "Bash"]));
  const run = await project.play([bash("touch ran"), write("b.txt", "b")], { args: ["--yolo"] });
  expect([run.code, project.has("ran"), project.has("b.txt")]).toEqual([5, false, true]);
  expect(run.result(0).text).toContain("says: not today");
});

test("a hook that hands its input back lets a patch through", async () => {
  const project = createProject();
  const handBack = `printf '{"hookSpecificOutput":{"updatedInput":%s}}' "$(node -p 'JSON.stringify(JSON.parse(fs.readFileSync(0)).tool_input)')"`;
  project.put(USER, hookSettings(["PreToolUse", handBack, "Edit|Write"]));
  const input = "*** Begin Patch\n*** Add File: a.txt\n+one\n*** End Patch";
  const run = await project.play([call("apply_patch", { input })], { wire: "responses" });
  expect([run.result(0).text, run.stderr]).toEqual(["Applied.", expect.not.stringContaining("hook")]);
  expect(project.text("a.txt")).toBe("one\n");
});

test("a hook cannot loosen the gate, by a decision or by new arguments", async () => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", 'permissions.deny = ["Edit(kept/**)"]');
  const rewrite = (updatedInput) => answering({ hookSpecificOutput: { permissionDecision: "allow", updatedInput } });
  project.put(
    USER,
    hookSettings(
      ["PreToolUse", rewrite({ file_path: "kept/a" }), "Write"],
      ["PreToolUse", rewrite({ command: "echo new" }), "Bash"],
    ),
  );
  const run = await project.play([write("kept/b", "b"), write("free", "b"), bash("echo old")]);
  expect([project.has("kept"), project.has("free")]).toEqual([false, false]);
  expect(run.result(2).text).toBe("new");
});

test("matchers and conditions pick the calls, and a patch counts as an edit of each file", async () => {
  const project = createProject();
  const log = (name) => `echo ${name} >> log`;
  project.put("old.ts", "a\n");
  project.put(
    USER,
    hookSettings(
      ["PreToolUse", log("list"), "Edit|Write"],
      ["PreToolUse", log("partial"), "Ed"],
      ["PreToolUse", log("regex"), "^R.*"],
      ["PreToolUse", { command: log("push"), if: "Bash(git status:*)" }, "Bash"],
      ["PostToolUse", { command: log("ts"), if: "Edit(*.ts)" }, "*"],
    ),
  );
  const patch = "*** Begin Patch\n*** Add File: src/a.ts\n+a\n*** Add File: b.md\n+b\n*** End Patch";
  await project.play(
    [
      read("old.ts"),
      edit("old.ts", "a", "b"),
      bash("git log"),
      bash("cd . && git  status -s"),
      call("apply_patch", { input: patch }),
    ],
    { wire: "responses" },
  );
  expect(project.text("log").trim().split("\n")).toEqual(["regex", "list", "ts", "push", "list", "list", "ts"]);
});

test("context and feedback reach the model, and a prompt can be refused", async () => {
  const project = createProject();
  project.put("say.sh", "echo branch-$((6*7)); grep -q forbidden && echo no-$((6*7)) >&2 && exit 2; exit 0");
  project.put(USER, hookSettings(["UserPromptSubmit", "sh say.sh"], ["PostToolUse", "echo lint-$((6*7)) >&2; exit 2"]));
  const run = await project.play([write("a", "a")]);
  expect(run.requests[0].text).toContain("branch-42");
  expect(run.result(0).text).toContain("lint-42");
  const refused = await project.play([], { prompt: "forbidden" });
  expect([refused.code, refused.requests.length]).toEqual([1, 0]);
  expect(refused.stderr).toContain("no-42");
});

test("a Stop hook sends the agent back, and a broken one ends the turn after a few blocks", async () => {
  const project = createProject();
  project.put(USER, hookSettings(["Stop", "test -e done || { echo make it >&2; exit 2; }"]));
  const mended = await project.play(["First.", write("done", "x"), "Second."]);
  expect([mended.code, mended.stdout]).toEqual([0, "Second.\n"]);

  project.put("broken.sh", "if then");
  project.put(USER, hookSettings(["Stop", "bash broken.sh"]));
  const run = await project.play([]);
  expect([run.code, run.requests.length]).toEqual([5, 4]);
  expect(run.stderr).toContain("Stop hook `bash broken.sh`");
});

test("continue: false ends the turn", async () => {
  const project = createProject();
  project.put(USER, hookSettings(["PostToolUse", answering({ continue: false, stopReason: "enough" })]));
  const run = await project.play([write("a", "a"), write("b", "b")]);
  expect([run.code, project.has("b")]).toEqual([5, false]);
  expect(run.stderr).toContain("says: enough");
});

test("hooks that fail, hang, flood or are malformed are reported, and the rest go on", async () => {
  const project = createProject();
  project.put(
    USER,
    hookSettings(
      ["PreToolUse", "no-such-program"],
      ["PreToolUse", { command: "sleep 60", timeout: 0.2 }],
      ["PreToolUse", "head -c 20000000 /dev/zero"],
      ["PreToolUse", "true", "(unclosed"],
      ["PreToolUse", { type: "prompt", prompt: "Is it safe?" }],
      ["PreToolUse", { command: "touch", args: ["${CLAUDE_PROJECT_DIR}/a b"] }],
      ["PreToolUze", "true"],
      ["TeammateIdle", "true"],
    ),
  );
  const run = await project.play([write("a", "a".repeat(300_000))]);
  expect([run.code, project.has("a"), project.has("a b")]).toEqual([0, true, true]);
  for (const words of ["exited with 127", "stopped after 0.2 s", "not a regular expression"])
    expect(run.stderr).toContain(words);
  const { about, code } = await doctor(project);
  expect(code).toBe(1);
  expect(about("PreToolUze")).toMatchObject([
    { state: "skipped", detail: expect.stringContaining("Did you mean PreToolUse?") },
  ]);
  expect([...about("TeammateIdle"), ...about("`prompt`")].map(({ state }) => state)).toEqual(["skipped", "skipped"]);
});

test("exit code 2 is reported where there is nothing to block", async () => {
  const project = createProject();
  project.put(USER, hookSettings(["SessionStart", "ls no-such-notes; exit 2"]));
  const run = await project.play([]);
  expect([run.code, run.stderr]).toEqual([0, expect.stringMatching(/exited with 2: .*no-such-notes/)]);
});

test("known secrets reach a hook neither as input nor as variables", async () => {
  const project = createProject();
  project.put(USER, hookSettings(["PostToolUse", "cat > seen; env >> seen"]));
  project.put("key.txt", KEY);
  await project.play([read("key.txt")]);
  expect(project.text("seen")).toContain("[secret:");
  expect(project.text("seen")).not.toContain(KEY);
});

test("a hook that runs the project's code stays in the sandbox, unless the user lets it out", async () => {
  const project = createProject();
  project.put("Makefile", "");
  const runner = "sh Makefile";
  project.put(USER, hookSettings(["PostToolUse", runner, "Write"], ["Stop", "echo stopped >> ~/.claude/log.txt"]));
  const steps = [read("Makefile"), write("Makefile", "touch ~/outside\n")];
  const run = await project.play(steps);
  expect(project.has("~/outside")).toBe(false);
  expect(run.stderr).toContain("hooks.unsandboxed");
  expect(project.text("~/.claude/log.txt")).toBe("stopped\n");

  project.put("~/.snaffle/config.toml", `hooks.unsandboxed = ["${runner}"]`);
  await project.play([write("other", "x")]);
  expect(project.has("~/outside")).toBe(true);
});

test("a project's hook waits for trust, and again once it or its script has changed", async () => {
  const project = createProject();
  const hook = { command: '"$CLAUDE_PROJECT_DIR"/hooks/note.sh >> runs.log' };
  const runs = async (args = []) => (await project.play([], { args }), project.text("runs.log"));
  project.put("runs.log", "");
  project.put("hooks/note.sh", "#!/bin/sh\nprintf a", 0o755);
  project.put(PROJECT, hookSettings(["Stop", hook]));
  expect(await runs()).toBe("");
  expect((await project.snaffle(["trust"])).stdout).toContain("run a hook on Stop:");
  expect(await runs()).toBe("a");
  project.put(PROJECT, `\uFEFF// Ours\r\n${hookSettings(["Stop", { timeout: 9, ...hook }])}`);
  expect(await runs()).toBe("aa");
  expect(await runs(["--bare"])).toBe("aa");
  project.put("hooks/note.sh", "#!/bin/sh\nprintf b");
  expect(await runs()).toBe("aa");
  expect(await runs(["--trust"])).toBe("aab");
});

test("the agent does not get past a guard by editing its script, nor a project by disableAllHooks", async () => {
  const project = createProject();
  project.put("guard.sh", "exit 2");
  project.put(USER, hookSettings(["PreToolUse", "sh guard.sh", "Bash"]));
  project.put(PROJECT, '{"disableAllHooks": true}');
  const run = await project.play([read("guard.sh"), write("guard.sh", "exit 0"), bash("touch ran")]);
  expect(project.has("ran")).toBe(false);
  expect(run.result(2).text).toContain("Its script has changed");
});

test("/reload takes up a new hook, and a question notifies", async () => {
  const project = createProject();
  const model = await project.serve([write(".env", "A=1")]);
  const session = await (await runDaemon(project, model.env)).session({ attended: true });
  project.put(USER, hookSettings(["Notification", "cat >> seen", "permission_prompt"]));
  await session.call("session.command", { name: "reload", argument: "" });
  await session.call("session.send", { inputId: "1", text: "Go." });
  await until(() => project.has("seen") && project.text("seen").endsWith("\n"));
  expect(lines(project, "seen")).toMatchObject([{ notification_type: "permission_prompt" }]);
});

test("a sub-agent's calls pass the same hooks, and it has its own start and stop", async () => {
  const project = createProject();
  const events = ["SessionStart", "SubagentStart", "UserPromptSubmit", "SubagentStop", "Stop"];
  project.put(
    USER,
    hookSettings(["PreToolUse", "exit 2", "Bash"], ...events.map((event) => [event, `echo ${event} >> log`])),
  );
  await project.play([call("delegate", { tasks: [{ agent: "worker", brief: "Touch it." }] }), bash("touch ran")]);
  expect(project.has("ran")).toBe(false);
  expect(project.text("log").trim().split("\n")).toEqual([
    "SessionStart",
    "UserPromptSubmit",
    "SubagentStart",
    "SubagentStop",
    "Stop",
  ]);
});

test("an untrusted project cannot hide the script of the user's guard, and can hide its own files", async () => {
  const project = createProject();
  project.put("~/.claude/hooks/guard.sh", "#!/bin/sh\ngrep -q touch && exit 2\nexit 0", 0o755);
  project.put(USER, hookSettings(["PreToolUse", "~/.claude/hooks/guard.sh", "Bash"]));
  project.put(".snaffle/config.toml", '[sandbox]\nhidden = ["~/.claude/hooks", "private"]');
  project.put("private/key", "PRIVATE");
  const run = await project.play([bash("touch made"), bash("cat private/key")]);
  expect(project.has("made")).toBe(false);
  expect(run.requests.at(-1).text).not.toContain("PRIVATE");
  expect(run.stderr).toContain("from your hooks");
});

test("a failed turn fires StopFailure, and an async hook holds nothing up and blocks nothing", async () => {
  const project = createProject();
  const waiting = "until [ -e made ]; do sleep 0.02; done; touch after; exit 2";
  project.put(USER, hookSettings(["StopFailure", "cat > seen"], ["PreToolUse", { command: waiting, async: true }]));
  const failing = () => until(() => project.has("after")).then(() => ({ status: 400 }));
  expect((await project.play([bash("touch made"), failing])).code).toBe(1);
  expect(lines(project, "seen")).toMatchObject([{ hook_event_name: "StopFailure" }]);
});

test("compaction fires its hooks, keeps what the session started with once, and drops what calls were told", async () => {
  const project = createProject();
  const advice = answering({ hookSpecificOutput: { additionalContext: "PER-CALL" } });
  const hooks = hookSettings(["SessionStart", "echo AT-START"], ["PreToolUse", advice], ["PostCompact", "cat > seen"]);
  project.put(USER, hooks);
  const session = await openSession(project, [bash("seq 3000"), bash("seq 3001")]);
  expect((await session.say("One")).text).toContain("PER-CALL");
  await session.command("compact");
  expect((await session.say("Two")).text.match(/AT-START|PER-CALL/g)).toEqual(["AT-START"]);
  expect(lines(project, "seen")).toMatchObject([{ hook_event_name: "PostCompact" }]);
});
