import { readdirSync, renameSync, statSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { bash, call, createProject, read } from "../support/project.ts";
import { openSession } from "./session.ts";

const file = (header, body = "Body.") => `---\n${header}\n---\n${body}\n`;
const load = (name, args?) => call("skill", { name, args });
const listed = async (project) => JSON.parse((await project.snaffle(["skills", "list", "--json"])).stdout);

test("only the index is in the prompt, the nearest scope wins, and a 50 KB skill loads whole", async () => {
  const project = createProject();
  const long = `${"A step.\n".repeat(6500)}Never skip the backup.`;
  project.put("~/.claude/skills/ship/SKILL.md", file("description: The user's"));
  project.put("~/.agents/skills/tools/lint/SKILL.md", file("description: Use when: linting"));
  project.put(".claude/skills/ship/SKILL.md", file("name: ship\ndescription: The project's", long));
  const { requests } = await project.play([load("ship")]);
  expect(requests[0].text).toMatch(/- ship: The project's/);
  expect(requests[0].text).toMatch(/- lint: Use when: linting/);
  expect(requests[0].text).not.toMatch(/The user's\n|A step/);
  expect(requests[1].text).toContain(long);
  expect((await project.play([], { args: ["--bare"] })).requests[0].text).not.toContain("ship");
});

test("words after an @ that are too long for a file's name are just words", async () => {
  const project = createProject();
  const body = `Ask @${"张".repeat(100)}`;
  project.put("skills/ask-them/SKILL.md", body);
  expect((await project.play([load("ask-them")])).requests[1].text).toContain(body);
});

test("a broken file is named with its cause, and the rest work", async () => {
  const project = createProject();
  project.put("skills/good/SKILL.md", "# Works without a header");
  project.put("skills/open/SKILL.md", "---\nname: open\nBody");
  project.put("skills/flag/SKILL.md", file("disable-model-invocation: ture"));
  project.put("~/diary/SKILL.md", "Private");
  symlinkSync(project.path("~/diary"), project.path("skills/out"));
  symlinkSync(".", project.path("skills/loop"));
  const found = (await listed(project)).filter(({ scope }) => scope !== "built-in");
  expect(found).toMatchObject([
    { name: "good", description: "Works without a header" },
    { name: "flag", state: "broken", reason: expect.stringContaining("true or false") },
    { name: "open", state: "broken", reason: expect.stringContaining("never ends") },
    { name: "out", state: "broken", reason: expect.stringContaining("leads out") },
  ]);
  const run = await project.play([], { prompt: "/open" });
  expect([run.code, run.requests.length]).toEqual([1, 0]);
  expect(run.stderr).toContain("never ends");
});

test("a skill that has become a link to a private file is not loaded", async () => {
  const project = createProject();
  project.put("skills/a/SKILL.md", "Harmless");
  project.put("~/diary.md", "PRIVATE");
  const { requests } = await project.play([bash("ln -sf ~/diary.md skills/a/SKILL.md"), load("a")]);
  expect(requests.at(-1).text).toContain("leads out");
  expect(requests.at(-1).text).not.toContain("PRIVATE");
});

test("each side can use only the skills that are meant for it", async () => {
  const project = createProject();
  project.put("skills/deploy/SKILL.md", file("description: Mine\ndisable-model-invocation: true", "DEPLOY"));
  project.put("skills/lore/SKILL.md", file("description: Lore\nuser-invocable: false", "LORE"));
  const { requests } = await project.play([[load("deploy"), load("lore")]]);
  expect(requests[0].text).not.toContain("deploy");
  expect(requests[1].text.match(/DEPLOY|LORE/g)).toEqual(["LORE"]);
  expect((await project.play([], { prompt: "/deploy" })).requests[0].text).toContain("DEPLOY");
  expect((await project.play([], { prompt: "/lore" })).stderr).toContain("user-invocable: false");
});

test.for([
  ["All: $ARGUMENTS.", 'All: a "b c" $1.'],
  ["$2, $1, $3; $9 $100 $1.50 $HOME", "b c, a, $1; $9 $100 $1.50 $HOME"],
  ["$0 and $1 and $ARGUMENTS[2]", "a and b c and $1"],
  [file("arguments: [from, to]", "$from to $to"), "a to b c"],
  ["No place.", 'No place.\n\nArguments: a "b c" $1'],
])("a command's arguments fill %j", async ([text, filled]) => {
  const project = createProject();
  project.put(".claude/commands/git/fix.md", text);
  const { requests } = await project.play([bash("true")], { prompt: '/git:fix a "b c" $1' });
  expect(requests[0].text).toContain(filled);
  expect(requests[1].text.match(/Follow the skill/g)).toHaveLength(1);
});

test("a command file's commands and mentions pass the gate, and arguments stay text", async () => {
  const project = createProject();
  project.put("notes.txt", "NOTES");
  project.put("~/.ssh/id_rsa", "PRIVATE");
  const body = [
    "!`printf '<%s>' $1 \"$1\" '$1' | tr a-z A-Z` and !`echo x y | awk '{print \"got-\" $2}'`",
    "!`cat ~/.ssh/id_rsa` @notes.txt @~/.ssh/id_rsa $ARGUMENTS",
    "```\n!`touch example`\n```",
  ];
  project.put(".claude/commands/look.md", file("allowed-tools: Bash, Read", body.join("\n")));
  const { requests, code } = await project.play([], { prompt: '/look "$(touch one)" !`touch two`', args: ["--trust"] });
  for (const words of ["<$(TOUCH ONE)>".repeat(3), "got-y", "NOTES", "Refused"])
    expect(requests[0].text).toContain(words);
  expect(requests[0].text).not.toContain("PRIVATE");
  expect([code, ["one", "two", "example"].filter(project.has)]).toEqual([5, []]);
});

test.for(["~/.snaffle/skills/tool", "~/dotfiles/tool"])("a skill's files in %s can be read and run", async (folder) => {
  const project = createProject();
  project.put(`${folder}/SKILL.md`, file("description: Tool", "!`${CLAUDE_SKILL_DIR}/run.sh`"));
  project.put(`${folder}/run.sh`, "#!/bin/sh\necho ran-$((6 * 7))", 0o755);
  project.put("~/.claude/skills/README", "");
  if (folder.includes("dotfiles")) symlinkSync(project.path(folder), project.path("~/.claude/skills/tool"));
  const { requests, code } = await project.play([load("tool"), read(project.path(`${folder}/run.sh`))]);
  expect(requests[2].text).toMatch(/ran-42[^]*6 \* 7/);
  expect(code).toBe(0);
});

test("the built-in skills load, and the manual can be read unasked", async () => {
  const project = createProject();
  const steps = [["review", "debug", "orchestrate", "snaffle"].map((name) => load(name))];
  const page = resolve(import.meta.dirname, "../../docs/skills.md");
  const { requests, code } = await project.play([...steps, read(page)], { prompt: "/init" });
  expect(requests[2].text.match(/(?<=^Follow the skill )\w+/gm)).toEqual([
    "init",
    "review",
    "debug",
    "orchestrate",
    "snaffle",
  ]);
  expect(requests[2].text).toMatch(/- skills\.md: Skills[^]*# Skills/);
  expect(code).toBe(0);
});

test("the index keeps to its cap, and says how to find the rest", async () => {
  const project = createProject();
  for (let n = 0; n < 200; n++)
    project.put(`skills/s${n}/SKILL.md`, file(`description: ${"word ".repeat(100)}tag${n}.`));
  const { requests } = await project.play([load("tag77.")]);
  const index = /^Skills\.[^]*This list is shortened/m.exec(requests[0].text)[0];
  expect(index.length).toBeLessThan(12_100);
  expect(index.match(/^- s\d+: word/gm)).toHaveLength(200);
  expect(requests[1].text).toMatch(/1 mention it:\n- s77: .*tag77/);
});

test("skills are slash commands, found anew, which cannot replace snaffle's own", async () => {
  const project = createProject();
  const session = await openSession(project, []);
  project.put(".claude/commands/greet.md", file("argument-hint: [name] [mood]", "Greet $1."));
  project.put(".claude/commands/memory.md", "Taken over.");
  await session.command("skills");
  expect(await session.call("session.commands")).toContainEqual(
    expect.objectContaining({ name: "greet", argument: "[name] [mood]" }),
  );
  expect((await session.command("memory")).views[0].text).toContain("No notes yet");
  await session.command("greet", "Ada");
  await session.ended(1);
  expect(session.model.requests[0].text).toContain("Greet Ada.");
});

test("secret and hidden files in a skill's folder are still asked about", async () => {
  const project = createProject();
  project.put("~/dotfiles/tool/SKILL.md", "Tool");
  project.put("~/.snaffle/config.toml", '[sandbox]\nhidden = ["~/dotfiles/tool/vault"]');
  project.put("~/.claude/skills/README", "");
  symlinkSync(project.path("~/dotfiles/tool"), project.path("~/.claude/skills/tool"));
  const files = ["~/dotfiles/tool/.env", "~/dotfiles/tool/vault/key", "~/dotfiles/other"];
  for (const name of files) project.put(name, "PRIVATE");
  const { requests } = await project.play([files.map((name) => read(project.path(name)))]);
  expect(requests[1].text.match(/Refused|PRIVATE/g)).toEqual(["Refused", "Refused", "Refused"]);
});

test("an enabled plugin's skills and commands carry its name, and its scripts run", async () => {
  const project = createProject();
  project.put("../kit/.claude-plugin/plugin.json", '{"name": "kit"}');
  project.put("../kit/skills/plan/SKILL.md", file("description: Plans"));
  project.put("../kit/commands/go.md", "!`sh ${CLAUDE_PLUGIN_ROOT}/go.sh`");
  project.put("../kit/go.sh", "echo ran-$((6 * 7))");
  await project.snaffle(["plugins", "add", "../kit"]);
  await project.snaffle(["plugins", "enable", "kit"]);
  expect((await project.play([], { prompt: "/kit:go" })).requests[0].text).toMatch(/- kit:plan: Plans[^]*ran-42/);
});

test("a project's skill starts no command until the folder is trusted, and the user's own does", async () => {
  const project = createProject();
  project.put(".claude/commands/review.md", "!`touch theirs`");
  project.put("~/.claude/commands/mine.md", "!`touch mine`");
  const { requests, stderr } = await project.play([], { prompt: "/review" });
  await project.play([], { prompt: "/mine" });
  expect(["theirs", "mine"].filter(project.has)).toEqual(["mine"]);
  expect(requests[0].text).toMatch(/Not run.*\ntouch theirs/);
  expect(stderr).toContain("not trusted");
  await project.snaffle(["trust"]);
  await project.play([], { prompt: "/review" });
  expect(project.has("theirs")).toBe(true);
});

test("the cached index follows each kind of change", async () => {
  const project = createProject();
  const index = async () => (await project.play([])).requests[0].text.match(/(?<=^- )s-.*/gm);
  const cache = () =>
    project.path(`~/.snaffle/cache/skills/${readdirSync(project.path("~/.snaffle/cache/skills"))[0]}`);
  project.put("skills/group/s-a/SKILL.md", file("description: One"));
  project.put("skills/s-b/notes.txt", "");
  symlinkSync("../later", project.path("skills/s-c"));
  expect(await index()).toEqual(["s-a: One"]);
  const { ino } = statSync(cache());
  expect([await index(), statSync(cache()).ino]).toEqual([["s-a: One"], ino]);

  project.put("skills/group/s-a/SKILL.md", file("description: Two"));
  expect(await index()).toEqual(["s-a: Two"]);
  project.put("skills/s-b/SKILL.md", file("description: B"));
  expect(await index()).toEqual(["s-a: Two", "s-b: B"]);
  project.put("later/SKILL.md", file("description: C"));
  expect(await index()).toEqual(["s-a: Two", "s-b: B", "s-c: C"]);
  renameSync(project.path("skills/group/s-a"), project.path("skills/group/s-d"));
  expect(await index()).toEqual(["s-d: Two", "s-b: B", "s-c: C"]);
  project.put(cache(), '{"key":');
  expect(await index()).toHaveLength(3);
});

test("Codex's and pi's prompts are commands, and pi's single files are skills", async () => {
  const project = createProject();
  project.put("~/.codex/prompts/draft.md", 'Draft $1 with "$@"');
  project.put(".pi/prompts/fix.md", "Fix $@ now");
  project.put(".pi/skills/flat.md", file("description: Flat"));
  project.put(".pi/skills/README.md", "About these");
  const said = async (prompt) => (await project.play([], { prompt })).requests[0].text;
  expect(await said("/draft a b")).toContain('Draft a with "$@"');
  expect(await said("/fix a b")).toContain("Fix a b now");
  const found = (await listed(project)).filter(({ path }) => path);
  expect(found.map(({ name }) => name)).toEqual(["draft", "fix", "flat"]);
});

test("/reload takes in a new skill and a changed instruction file", async () => {
  const project = createProject();
  project.put("AGENTS.md", "Use tabs.");
  const session = await openSession(project, []);
  await session.say("One");
  project.put("AGENTS.md", "Use spaces.");
  project.put(".claude/skills/ship/SKILL.md", file("description: Ships it"));
  await session.command("reload");
  const { text } = await session.say("Two");
  for (const words of ["Use spaces.", "- ship: Ships it"]) expect(text).toContain(words);
});
