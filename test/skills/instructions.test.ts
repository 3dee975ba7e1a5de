import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, call, createProject, read } from "../support/project.ts";

const times = (request, words) => request.text.split(words).length - 1;

test("the user's, the parents' and the project's files come in order, and none with --bare", async () => {
  const project = createProject();
  const files = ["~/.codex/AGENTS.md", "~/.claude/CLAUDE.md", "~/.claude/rules/a.md", "~/.snaffle/AGENTS.md"];
  files.push("../AGENTS.md", "AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/b/c.md");
  files.push("app/AGENTS.override.md");
  files.forEach((file, index) => project.put(file, `Rule-${index}`));
  project.put("app/AGENTS.md", "Rule-99");
  const cwd = project.path("app");

  const { requests } = await project.play([], { cwd });
  expect(requests[0].text.match(/Rule-\d+/g)).toEqual(files.map((_, index) => `Rule-${index}`));
  expect((await project.play([], { cwd, args: ["--bare"] })).requests[0].text).not.toContain("Rule-");
});

test.for(["link", "import", "copy"])("a CLAUDE.md that is a %s of AGENTS.md is sent once", async (kind) => {
  const project = createProject();
  project.put("AGENTS.md", "Use tabs.\nAlways.\n");
  if (kind === "link") symlinkSync("AGENTS.md", project.path("CLAUDE.md"));
  else project.put("CLAUDE.md", kind === "import" ? "@AGENTS.md\n" : "\ufeffUse tabs.\r\nAlways.\r\n");
  const { requests } = await project.play([]);
  expect(times(requests[0], "Use tabs.")).toBe(1);
  expect(requests[0].text).not.toContain("CLAUDE.md");
});

test("imports are followed from the importing file, through cycles, and not in code", async () => {
  const project = createProject();
  project.put("AGENTS.md", "See @docs/a.md. Not `@no.md`, me@no.md or @types/node.\n```\n@no.md\n```\n<!-- @no.md -->");
  project.put("docs/a.md", "FIRST @my\\ b.md");
  project.put("docs/my b.md", "SECOND @a.md @../AGENTS.md");
  project.put("no.md", "NEVER");
  project.put("~/.claude/CLAUDE.md", "@~/notes/mine.txt");
  project.put("~/notes/mine.txt", "MINE");
  const { requests, stderr } = await project.play([]);
  expect(requests[0].text.match(/FIRST|SECOND|NEVER|MINE/g)).toEqual(["MINE", "FIRST", "SECOND"]);
  expect(stderr).not.toContain("left out");
});

test("a project's imports and links reach no secret and nothing outside it, even in yolo", async () => {
  const project = createProject();
  const files = ["~/.ssh/id_rsa", "~/diary.md", "../other.md", ".env", ".git/token", "private/plan.md"];
  for (const file of files) project.put(file, "PRIVATE=1");
  project.put("AGENTS.md", `Still read. ${files.map((file) => `@${file}`).join(" ")}`);
  symlinkSync(".env", project.path("CLAUDE.md"));
  project.put(".claude/settings.json", '{"permissions": {"deny": ["Read(private/**)"]}}');
  symlinkSync(project.userHome, project.path(".claude/rules"));
  project.put("sub/a.txt", "a");
  symlinkSync(project.path("~/diary.md"), project.path("sub/AGENTS.md"));

  const { requests, stderr } = await project.play([read("sub/a.txt")], { args: ["--yolo", "--trust"] });
  expect(requests[1].text).toContain("Still read.");
  expect(requests[1].text).not.toMatch(/PRIVATE|rules\/diary/);
  expect(stderr).toMatch(/diary\.md was left out: It leads outside the project/);
});

test("a subfolder's file comes at the first touch, once, across a resume, and again when it has changed", async () => {
  const project = createProject();
  for (const file of ["a/b/1.txt", "a/b/2.txt", "node_modules/x/1.txt"]) project.put(file, "text");
  project.put("a/AGENTS.md", "Rule-A");
  project.put("a/b/CLAUDE.md", "Rule-B");
  project.put("c/AGENTS.md", "Rule-C");
  project.put("node_modules/x/AGENTS.md", "Rule-X");
  const rules = ({ text }) => text.match(/Rule-\w/g)?.join(" ");

  const reads = [read("a/b/1.txt"), read("a/b/2.txt"), read("node_modules/x/1.txt")];
  const first = await project.play([reads, call("bash", { command: "ls", cwd: "c" })]);
  expect(first.requests.map(rules)).toEqual([undefined, "Rule-A Rule-B", "Rule-A Rule-B Rule-C"]);

  project.put("a/AGENTS.md", "Rule-N");
  const second = await project.play([read("a/b/1.txt")], { args: ["--continue"] });
  expect(rules(second.requests[1])).toBe("Rule-A Rule-B Rule-C Rule-N");
});

test("a rule with paths waits for a file that fits", async () => {
  const project = createProject();
  project.put(".claude/rules/types.md", '---\npaths:\n  - "src/**/*.{ts,tsx}"\n---\nRule-T');
  project.put(".claude/rules/sql.md", "---\npaths: *.sql, db/\n---\nRule-S");
  const files = ["a.ts", "src/x/a.tsx", "src/b.ts", "deep/q.sql"];
  for (const file of files) project.put(file, "text");
  const { requests } = await project.play(files.map((file) => read(file)));
  const sent = requests.map(({ text }) => text.match(/Rule-\w/g)?.join(" "));
  expect(sent).toEqual([undefined, undefined, "Rule-T", "Rule-T", "Rule-T Rule-S"]);
});

test("a 50 KB file is sent whole, and both user and model hear of one that cannot be", async () => {
  const project = createProject();
  const long = `${"Some advice.\n".repeat(4000)}Never deploy on Fridays.`;
  project.put("AGENTS.md", long);
  project.put("CLAUDE.md", "x".repeat(300_000));
  project.put("CLAUDE.local.md", Buffer.from("\ufeffRule", "utf16le"));
  const { requests, stderr } = await project.play([]);
  expect(requests[0].text).toContain(long);
  for (const told of [stderr, requests[0].text]) {
    expect(told).toMatch(/CLAUDE\.md was left out. It is over 256 KB/);
    expect(told).toMatch(/CLAUDE\.local\.md was left out. It is not UTF-8/);
  }
});

test("a cd in a command brings that folder's instructions, unless a rule denies them", async () => {
  const project = createProject();
  for (const name of ["a b", "a b/c", "d", "closed", "unvisited"])
    project.put(`${name}/AGENTS.md`, `Rules of ${name}.`);
  const { requests } = await project.play([bash('(cd "a b" && cd c); cd d; echo cd unvisited'), bash("cd closed")], {
    args: ["--disallowedTools", "Read(closed/*.md)"],
  });
  expect(requests.at(-1).text.match(/(?<=Rules of ).*(?=\.)/g)).toEqual(["a b", "a b/c", "d"]);
});

test("only a trusted project imports a personal file from ~/.claude, and nothing else there", async () => {
  const project = createProject();
  const names = ["mine.md", "projects/other.md", "history.jsonl"];
  for (const name of names) project.put(`~/.claude/${name}`, `Text of ${name}`);
  project.put("CLAUDE.md", names.map((name) => `@~/.claude/${name}`).join("\n"));
  const sent = async (args) => (await project.play([], { args })).requests[0].text.match(/Text of .*/g);
  expect([await sent([]), await sent(["--trust"])]).toEqual([null, ["Text of mine.md"]]);
});
