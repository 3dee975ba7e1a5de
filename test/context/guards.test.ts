import { expect, test } from "vitest";
import { bash, call, createProject, read, write } from "../support/project.ts";
import { JSON_OUT, reads } from "./support.ts";

const repeat = (count, ...steps) => Array.from({ length: count }, () => steps).flat();
const notices = (project) =>
  project.events().filter(({ type, source }) => type === "message.added" && source === "guards");

test("a repeated call gets a reminder, then a refusal, and then ends the turn, with the cache intact", async () => {
  const project = createProject();
  const run = await project.play(repeat(30, bash("echo ran >> runs.txt")));
  expect(run.requests.findIndex(({ text }) => text.includes("same result 3 times"))).toBe(3);
  expect(project.text("runs.txt")).toBe("ran\n".repeat(6));
  expect([run.code, run.requests.length, run.stderr]).toEqual([1, 10, expect.stringContaining("stuck")]);
  run.requests.slice(1).forEach(({ text }, n) => expect(text.startsWith(run.requests[n].text)).toBe(true));
});

test.for([
  ["a cycle", [bash("echo a"), bash("echo b")]],
  ["a call that is malformed", [call("bash", "{nope")]],
  ["a call that fails", [read("missing.txt")]],
])("%s counts as a repeat", async ([, steps]) => {
  const run = await createProject().play(repeat(30, ...steps));
  expect([run.code, run.stderr]).toEqual([1, expect.stringContaining("stuck")]);
});

test.for([
  ["polling whose result changes", repeat(12, bash("echo x >> n; wc -l < n"))],
  ["polling that sleeps", repeat(12, bash("sleep 0.01; echo pending"))],
  [
    "a test rerun after each edit",
    Array.from({ length: 12 }, (_, n) => [write(`${n}.txt`, "x"), bash("exit 1")]).flat(),
  ],
])("%s is left alone", async ([, steps]) => {
  const project = createProject();
  expect((await project.play(steps)).code).toBe(0);
  expect(notices(project)).toEqual([]);
});

test("an edit in the same reply lifts a refusal, and repeats = 0 turns the guard off", async () => {
  const project = createProject();
  const check = bash("cat a.txt");
  const run = await project.play([...repeat(7, check), [write("a.txt", "mended"), check]]);
  expect([run.result(6).text, run.result(-1).text]).toEqual([
    expect.stringContaining("Not run"),
    expect.stringContaining("mended"),
  ]);
  project.put("~/.snaffle/config.toml", "[guards]\nrepeats = 0\n");
  expect((await project.play(repeat(12, check))).code).toBe(0);
  expect(notices(project)).toEqual([]);
});

test("reading without acting brings a nudge and then the cap, until the model acts", async () => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", "[guards]\nreading_nudge = 3\nreading_cap = 4\n");
  const [a, b, c, d, e] = reads(project, 5, 10);
  const run = await project.play([a, bash("grep -c lorem f0.txt | head"), b, c, d, write("new.txt", "x"), e]);
  expect(run.requests.findIndex(({ text }) => text.includes("only read for 3 steps"))).toBe(3);
  expect([3, 4, 6].map((n) => run.result(n).text.includes("lorem"))).toEqual([true, false, true]);

  project.put("~/.snaffle/config.toml", 'profile = "plan"\n[guards]\nreading_nudge = 3\n');
  await project.play([a, b, c, d, e]);
  expect(notices(project)).toEqual([]);
});

test.for([
  ["empty", { text: "" }],
  ["cut off", { text: "Half of the ans", cutOff: true }],
])("a reply that is %s is asked for again with more room, and never passes for done", async ([flaw, reply]) => {
  const project = createProject();
  const mended = await project.play([reply, "The whole answer."]);
  expect([mended.code, mended.stdout]).toEqual([0, "The whole answer.\n"]);
  expect(mended.requests[1].text).toContain(`Your reply was ${flaw}`);
  expect(mended.requests[1].body.max_tokens).toBeGreaterThan(mended.requests[0].body.max_tokens);

  const never = await project.play(repeat(20, reply), { args: JSON_OUT });
  expect([never.code, never.record().outcome, never.requests.length]).toEqual([1, "error", 4]);
});

test("a failure that differs only in temporary names and timings counts as the same", async () => {
  const failing = bash('echo "/tmp/cc$RANDOM$RANDOM.o: undefined reference, in 0.$RANDOM s"; false');
  const { requests } = await createProject().play([failing, failing, failing]);
  expect(requests.at(-1).text).toContain("has now given the same result 3 times");
});
