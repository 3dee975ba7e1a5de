import { resolve } from "node:path";
import { expect, test } from "vitest";
import manifest from "../package.json";
import { parseFlags } from "../src/main/cli.ts";
import { SUBCOMMANDS } from "../src/main/subcommands.ts";
import { createProject, write } from "./support/project.ts";

test.for([
  [["sesions"], "Did you mean sessions?"],
  [["sessions", "lsit"], "Did you mean list?"],
  [["-p", "x", "--modle", "a/b"], "Did you mean --model?"],
  [["-p", "x", "--model"], "--model needs a value"],
  [["-p", "x", "--model", "--yolo"], "--model needs a value"],
  [["-p", "x", "--max-turns", "many"], "a whole number"],
  [["-p", "x", "--timeout", "soon"], "a duration such as"],
  [["-p", "x", "--output-format", "jsno"], "Did you mean json?"],
  [["-p", "x", "--yolo", "--strict"], "Choose one of"],
  [["-p", "x", "--workspace", "nowhere"], "is not a folder"],
  [["-p", "x", "--resume", "abcdef"], 'no session "abcdef"'],
  [["-p", "x", "--model", "antropic/claude"], "Did you mean anthropic?"],
  [["-p", "x", "--model", "anthropic/claude-sonnet-4-6"], "ANTHROPIC_API_KEY"],
  [["-p", "x"], "No model is set up"],
  [["completion"], "takes one of bash, zsh, fish."],
  [["web", "app", "is", "broken"], "If that is a prompt, put -- before it."],
  [["token", "count"], "Write: snaffle token"],
  [["sessions", "show", "a", "b"], "Write: snaffle sessions show [ID]"],
  [["mcp", "add", "one"], "COMMAND..., or snaffle mcp add NAME URL."],
  [["batch"], "Write: snaffle batch FILE"],
  [["skills", "add", ""], "Write: snaffle skills add SOURCE"],
  [["agents", "run", "builder", " "], "Write: snaffle agents run NAME MESSAGE"],
  [["-p", "x", "--verify", ""], "--verify was given a blank value"],
  [["-p", "x", "--resume", ""], "--resume was given a blank value"],
  [["undo", "--workspace="], "--workspace was given a blank value"],
  [["usage", "--by", "modl"], "Did you mean model?"],
  [["-p"], "There is no prompt"],
])("%j gets one line and exit code 2", async ([args, message]) => {
  const project = createProject({ git: false });
  const { code, stdout, stderr } = await project.snaffle(args);
  expect([code, stdout, stderr]).toEqual([2, "", expect.stringMatching(/^snaffle: .*\n$/)]);
  expect(stderr).toContain(message);
  expect(project.logs()).toEqual([]);
});

test.for([
  [["--permission-mode", "default"], false],
  [["--permission-mode", "plan"], false],
  [["--permission-mode", "acceptEdits"], true],
  [["--dangerously-skip-permissions"], true],
  [["--allowedTools", "", "--disallowedTools", "", "--append-system-prompt", ""], true],
])("Claude Code's %j works", async ([args, writes]) => {
  const project = createProject();
  await project.play([write(args.length === 1 ? ".env" : "a.txt", "A=1")], { args });
  expect(project.has("a.txt") || project.has(".env")).toBe(writes);
});

test("several rules or folders after one flag all hold, and none joins the prompt", async () => {
  const project = createProject();
  for (const name of ["one", "two"]) project.put(`../${name}/old.txt`, "");
  const args = [
    "--disallowed-tools",
    "Bash(rm *)",
    "WebFetch",
    "Edit(a.txt)",
    "Read it first.",
    "--add-dir",
    "../one",
    "../two",
  ];
  const run = await project.play([write("a.txt", "A"), write("../two/b.txt", "B")], { args });
  expect([project.has("a.txt"), project.has("../two/b.txt")]).toEqual([false, true]);
  expect(run.requests[0].blocks.at(-1).text).toBe("Do the task. Read it first.");
});

test("--fallback-model takes over after a rate limit", async () => {
  const args = ["--fallback-model", "anthropic/claude-haiku-4-5"];
  const run = await createProject().play([{ status: 429, message: "Slow down." }], { args });
  expect(run.stderr).toContain("claude-haiku-4-5");
  expect(run.stdout).toBe("Done.\n");
});

test("the user hears that a model cannot see their picture", async () => {
  const args = ["--image", resolve("docs/images/terminal.png")];
  expect((await createProject().play([], { args, wire: "chat" })).stderr).toContain("cannot see pictures");
  expect((await createProject().play([], { args })).stderr).not.toContain("cannot see");
});

test("flags are read in each usual spelling", async () => {
  const flags = {
    go: { type: "boolean", short: "g" },
    name: { type: "string", short: "n", multiple: true },
    pick: { type: "string", bare: "" },
  };
  const argv = ["a", "-gnx", "--name=y=z w", "-n", "-1", "--pick", "--name", "- item", "-", "--", "--go"];
  expect(await parseFlags(argv, flags)).toEqual({
    args: ["a", "-", "--go"],
    values: { go: true, name: ["x", "y=z w", "-1", "- item"], pick: "" },
  });
});

test("--version, and --help for every command", async () => {
  const project = createProject({ git: false });
  expect((await project.snaffle(["--version"])).stdout).toBe(`${manifest.version}\n`);
  expect((await project.snaffle(["version"])).stdout).toBe(`${manifest.version}\n`);
  const overview = (await project.snaffle(["--help"])).stdout;
  for (const name of Object.keys(SUBCOMMANDS)) {
    expect(overview).toContain(`\n  ${name} `);
    expect((await project.snaffle([name, "--help"])).stdout).toMatch(
      new RegExp(`snaffle ${name}[^]*Examples:[^]*snaffle ${name}`),
    );
  }
});

test("the prompt stays within its budget", async () => {
  const project = createProject();
  project.put("AGENTS.md", "A rule of the project.\n");
  const tokensOf = ({ usage }) => usage.input + usage.cacheRead + usage.cacheWrite;
  const [bare] = (await project.play([], { args: ["--bare"] })).requests;
  const [full] = (await project.play([])).requests;

  expect(bare.tools.toSorted()).toEqual(["bash", "edit", "read", "write"]);
  expect(bare.text).not.toContain("A rule of the project.");
  expect(tokensOf(bare)).toBeLessThanOrEqual(700);
  expect(tokensOf(full)).toBeLessThanOrEqual(2500);
});

test("a home that cannot be written gives one line, and no request is made", async () => {
  const project = createProject();
  project.put("~/a-file", "");
  const run = await project.play([], { env: { SNAFFLE_HOME: project.path("~/a-file/home") } });
  expect([run.code, run.requests.length, run.stderr]).toEqual([
    1,
    0,
    expect.stringMatching(/^snaffle: .*SNAFFLE_HOME.*\n$/),
  ]);
});
