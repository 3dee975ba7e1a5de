import { expect, test } from "vitest";
import { bash, call, createProject, ctrl, held, KEYS, openTerminal, until, write } from "./support.ts";

const MANUAL = { args: ["--manual"] };

test("an approval that opens while the user types takes none of their keys", async () => {
  const step = held(write("a.txt", "new\n"));
  const ui = await openTerminal([step], MANUAL);
  ui.enter("start");
  await ui.sees("Thinking");
  ui.type("y");
  step.release();
  await ui.sees("1. Allow");
  ui.type("es, ");
  // Even a pause for thought does not hand the rest of the sentence to the question.
  await ui.sees("tab answers");
  ui.type("1 and then", KEYS.enter, KEYS.enter, "1");
  await ui.sees(/tab answers[^]*› 1\n/);
  expect(ui.project.events().filter(({ type }) => type === "question.answered")).toEqual([]);
  expect(ui.project.has("a.txt")).toBe(false);

  ui.type(KEYS.backspace);
  await ui.sees("enter confirms");
  ui.type(KEYS.enter);
  await ui.sees("Done ·");
  expect(ui.project.text("a.txt")).toBe("new\n");
  expect(ui.said()).toEqual(["start", "yes, 1 and then"]);
});

test("an approval rings, and shows the exact command and the rule that always would save", async () => {
  const command = "touch 'a\x1b]0;hidden\x07\u202eb'";
  const ui = await openTerminal([bash(command), bash("mkdir one"), bash("mkdir one")], MANUAL);
  ui.enter("go");
  await ui.sees(/\$ touch 'a\^\[\]0;hidden\^G<U\+202E>b'[^]*enter confirms/);
  expect(ui.output).toContain("\x07\x07");
  ui.type("1");
  await ui.sees(/\$ mkdir one[^]*enter confirms/);
  const [, rule] = /2\. Always allow.* (Bash\(.*\))/.exec(ui.screen());
  ui.type("2");
  await ui.sees("Done ·");
  ui.enter("/permissions");
  await ui.sees(/Decision/);
  expect(ui.screen()).toContain(`allow     ${rule}`);
  ui.enter("/permissions forget");
  await ui.sees("Forget which rule?");
  ui.type(KEYS.enter);
  await ui.sees(`Forgot ${rule}`);
  expect(ui.project.text("~/.snaffle/policy.toml")).not.toContain("mkdir");
});

test("a diff too tall for the dialog leaves the choices in sight, and Ctrl+O has the rest", async () => {
  const ui = await openTerminal(
    [write("a.txt", Array.from({ length: 200 }, (_, index) => `row ${index + 1}\n`).join(""))],
    MANUAL,
  );
  ui.enter("go");
  await ui.sees(/1 \+ row 1\n[^]*more lines[^]*1\. Allow[^]*enter confirms/);
  ui.type(ctrl("o"), "G");
  await ui.sees("200 + row 200");
  ui.type("q", KEYS.escape);
  await ui.sees("Interrupted");
  expect(ui.project.has("a.txt")).toBe(false);
});

test("a denial can say why", async () => {
  const ui = await openTerminal([write("a.txt", "a")], MANUAL);
  ui.enter("go");
  await ui.sees("enter confirms");
  ui.type(/(\d)\. Deny, and say why/.exec(ui.screen())[1]);
  ui.enter("use b.txt");
  await ui.sees("calls refused");
  expect(ui.model.result(0).text).toContain("use b.txt");
  expect(ui.project.has("a.txt")).toBe(false);
});

test("the model asks, and gets a choice or the user's own words", async () => {
  const ask = (question, choices) => call("ask", { question, choices });
  const ui = await openTerminal([ask("Which?", ["Red", "Blue"]), ask("Sure?", ["Yes"]), ask("Name?")]);
  ui.enter("go");
  for (const [question, keys] of [
    ["2. Blue", KEYS.down],
    ["1. Yes", "only 2"],
    ["\nName\\?", "42"],
  ]) {
    await ui.sees(new RegExp(`${question}[^]*enter confirms`));
    ui.enter(keys);
  }
  await ui.sees("Done ·");
  expect([0, 1, 2].map((index) => ui.model.result(index).text.split(": ")[1])).toEqual(["Blue", "only 2", "42"]);
});

test("the ask tool is not offered where nobody can answer, or in a bare session", async () => {
  const project = createProject();
  expect((await project.play([])).requests[0].tools).not.toContain("ask");
  const ui = await openTerminal([], { project, args: ["--bare", "go"], ready: "Done ·" });
  expect(ui.model.requests[0].tools).not.toContain("ask");
});

test("Shift+Tab cycles the modes, and plan mode changes nothing", async () => {
  const ui = await openTerminal([
    write("a.txt", "a"),
    bash("ls"),
    bash("touch b.txt", { unsandboxed: true }),
    bash("touch c.txt"),
  ]);
  for (const mode of ["plan", "manual", "ask", "plan"]) {
    ui.type(KEYS.shiftTab);
    await ui.sees(new RegExp(`^ {2}${mode} ·`, "m"));
  }
  ui.enter("go");
  await ui.sees(/Read-only file system[^]*Done\./);
  expect(ui.model.requests[0].text).toContain("Plan mode");
  expect([0, 1, 2].map((index) => ui.model.result(index).text.startsWith("Refused"))).toEqual([true, false, true]);
  expect(ui.project.git("status", "--porcelain")).toBe("");

  ui.model.steps.push(write("a.txt", "a"));
  ui.enter("/ask");
  await ui.sees("Mode: ask");
  ui.enter("do it");
  await until(() => ui.project.has("a.txt"));
  expect(ui.model.requests.at(-1).text).toContain("Disregard the earlier profile instructions");
});
