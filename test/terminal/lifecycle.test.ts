import { expect, test } from "vitest";
import { shellQuote } from "../../src/base/text.ts";
import { runDaemon } from "../support/daemon.ts";
import { createProject, ctrl, held, KEYS, openTerminal, pasted, until, write } from "./support.ts";

/** Runs snaffle from a script that then reports its exit code and the terminal's settings. */
const reported = (argv) => [
  "sh",
  "-c",
  `before=$(stty -g); sh -c 'echo $$ > "$HOME/pid"; exec "$@"' sh "$@"; echo "code $?"; [ "$before" = "$(stty -g)" ] && echo restored; echo over`,
  "sh",
  ...argv,
];

function expectModesRestored({ terminal, output }) {
  expect(terminal.modes).toMatchObject({ bracketedPasteMode: false, sendFocusMode: false, wraparoundMode: true });
  expect(terminal.buffer.active.type).toBe("normal");
  expect(output.lastIndexOf("\x1b[?25h")).toBeGreaterThan(output.lastIndexOf("\x1b[?25l"));
  expect(output.match(/\x1b\[<u/g)).toHaveLength(output.match(/\x1b\[>\d+u/g).length);
}

test.each([
  ["SIGTERM", 143],
  ["SIGHUP", 129],
  ["SIGINT", 130],
])("%s ends the turn and restores the terminal", async (signal, code) => {
  const ui = await openTerminal([held("never")], { within: reported });
  ui.enter("go");
  await ui.sees("Thinking");
  ui.type(ctrl("o"));
  await ui.sees("esc closes");
  process.kill(Number(ui.project.text("~/pid")), signal);
  await ui.sees("over");
  expect(ui.screen()).toContain(`code ${code}\nrestored`);
  expectModesRestored(ui);
  expect(ui.project.events().at(-1)).toMatchObject({ type: "turn.ended", outcome: "interrupted" });
});

test("a window that closes ends the turn in good order", async () => {
  const ui = await openTerminal([held("never")]);
  ui.enter("go");
  await ui.sees("Thinking");
  ui.child.destroy();
  await ui.ended;
  expect(ui.project.events().at(-1)).toMatchObject({ type: "turn.ended", outcome: "interrupted" });
});

test("/detach hands a running turn to the daemon, with what is queued", async () => {
  const project = createProject();
  await runDaemon(project);
  const ui = await openTerminal([held("never"), write("a.txt", "a")], { project });
  ui.enter("/detach");
  await ui.sees("nothing to hand over");
  ui.enter("go");
  await until(() => ui.model.requests.length > 0);
  ui.enter("and be quick");
  await ui.sees("1 queued");
  ui.enter("/detach");
  expect(await ui.ended).toBe(0);
  expect(ui.screen()).toMatch(/snaffle\s+attach\s+\w+/);
  expect(ui.screen()).not.toContain("--resume");
  await until(() => project.has("a.txt"));
  expect(ui.model.requests[1].text).toContain("and be quick");
});

test("a folder whose wants were turned down is not warned about again", async () => {
  const project = createProject();
  project.put(".snaffle/config.toml", 'verify = "touch checked"\n');
  const ui = await openTerminal([], { project, ready: "enter confirms" });
  ui.type("1");
  await ui.sees("/trust asks again");
  ui.enter("go");
  await ui.sees("Done ·");
  expect([ui.all().includes("--trust"), project.has("checked")]).toEqual([false, false]);
});

test("a crash restores the terminal, and its message can be read", async () => {
  const project = createProject();
  project.put("~/fault.cjs", 'process.on("SIGUSR2", () => { throw new Error("a fault from nowhere"); });');
  const ui = await openTerminal([], {
    project,
    within: ([node, ...rest]) => reported([node, "-r", project.path("~/fault.cjs"), ...rest]),
  });
  process.kill(Number(project.text("~/pid")), "SIGUSR2");
  await ui.sees("over");
  expect(ui.screen()).toMatch(/^snaffle: Error: a fault from nowhere[^]*code 1\nrestored/m);
  expectModesRestored(ui);
});

test("settings that cannot be read end it with their message", async () => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", 'modle = "x"\n');
  const ui = await openTerminal([], { project, within: reported, ready: "over" });
  expect(ui.screen()).toMatch(/config.toml:1[^]*code 2\nrestored/);
  expectModesRestored(ui);
});

test("Ctrl+Z gives the shell its terminal, and fg brings the draft back", async () => {
  let command;
  const within = (argv) => ((command = argv.map(shellQuote).join(" ")), ["bash", "--norc", "--noediting", "-i"]);
  const ui = await openTerminal([], { within, env: { PS1: "shell> " }, ready: "shell>" });
  ui.enter(command);
  await ui.sees("? for keys");
  ui.type("half a thought", ctrl("z"));
  await ui.sees(/Stopped[^]*shell>$/);
  expectModesRestored(ui);
  ui.enter("fg");
  await ui.sees(/Stopped[^]*› half a thought/);
  ui.type(KEYS.enter);
  await ui.sees("Done ·");
  ui.type(ctrl("d"));
  await ui.sees(/--resume \w+\nshell>$/);
  expect(ui.said()).toEqual(["half a thought"]);
});

test("keys that are typed before the session has opened are kept", async () => {
  const ui = await openTerminal([], { ready: "Say what to do" });
  ui.enter("at once");
  await ui.sees("Done ·");
  expect(ui.said()).toEqual(["at once"]);
});

test("a folder's own settings wait for trust, and the prompt waits for the answer", async () => {
  const project = createProject();
  project.put(".snaffle/config.toml", 'verify = "touch checked"\n');
  const ui = await openTerminal([write("a.txt", "a")], {
    project,
    args: ["go"],
    ready: /touch checked[^]*enter confirms/,
  });
  expect(ui.model.requests).toEqual([]);
  ui.type(/(\d)\. (Yes|Trust)/.exec(ui.screen())[1]);
  await ui.sees("✓ check passed: touch checked");
});

test("a first run opens the wizard, where a key is typed hidden and stays out of the log", async () => {
  const secret = "sk-typed-7c1e5a90b3";
  const project = createProject();
  const service = await project.serve([]);
  // The wizard looks for local servers, and must find only this test's own.
  const providers = ["anthropic", "ollama", "llamacpp", "lmstudio", "vllm"];
  project.put(
    "~/.snaffle/config.toml",
    providers.map((name) => `providers.${name}.base_url = "${service.url}"\n`).join(""),
  );
  const env = { SNAFFLE_MODEL: "", SNAFFLE_API_KEY: "", SNAFFLE_BASE_URL: "" };
  const ui = await openTerminal([], { project, env, ready: "Type to filter" });
  ui.enter("anthropic");
  await ui.sees("2. Paste a key");
  ui.type("2");
  await ui.loses("2. Paste a key");
  ui.type(pasted(secret));
  await ui.sees("•".repeat(secret.length));
  ui.type(KEYS.enter);
  await ui.sees(/scripted[^]*enter confirms/);
  ui.enter("scripted");
  await ui.sees(/Ready[^]*ask · scripted/);
  expect(service.requests[0].headers["x-api-key"]).toBe(secret);
  expect(ui.output).not.toContain(secret);
  expect(JSON.stringify(ui.project.events())).not.toContain(secret);
});

test("a dumb terminal gets plain lines, in which only a number answers an approval", async () => {
  const ui = await openTerminal([write("a.txt", "a\n"), "All **done**."], {
    env: { TERM: "dumb" },
    args: ["--manual"],
    ready: /^>$/m,
  });
  ui.enter("one\rtwo");
  await ui.sees(/\+a\n[^]*1\. Allow[^]*answer>$/);
  ui.enter("yes, and then");
  await ui.sees("not taken as an answer");
  expect(ui.project.has("a.txt")).toBe(false);
  ui.enter("1");
  await ui.sees(/All \*\*done\*\*\.\n[^]*^>$/m);
  expect(ui.said()).toEqual(["one\ntwo", "yes, and then"]);
  ui.enter("!echo from the shell");
  await ui.sees(/^from the shell\n>$/m);
  ui.type(ctrl("d"));
  expect(await ui.ended).toBe(0);
  expect(ui.output).not.toContain("\x1b");
});

test("without a terminal to type in, it runs once as -p does", async () => {
  const project = createProject();
  const model = await project.serve(["Piped."]);
  expect(await project.snaffle([], { env: model.env, input: "hello" })).toMatchObject({ code: 0, stdout: "Piped.\n" });
  await until(() => model.requests[0].text.includes("hello"));
});
