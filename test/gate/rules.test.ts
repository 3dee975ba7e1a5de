import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, createProject } from "../support/project.ts";
import { misjudged, explain } from "./support.ts";

const allowing = (...rules) => rules.flatMap((rule) => ["--allowedTools", rule]);
const denying = (...rules) => rules.flatMap((rule) => ["--disallowedTools", rule]);

test("command rules take Claude Code's three forms", async () => {
  expect(
    await misjudged(
      createProject(),
      {
        allow: "npm test\nnpm test -- -u 2>&1 | tail\nCI=1 timeout 9 npm test\ngit merge main\nmake\nnpx tsc -b",
        ask: "npm testify\nnpm test && npm ci\nnpm test $(touch a)\ngit merge topic\nmake all\n./npm test",
      },
      ["--manual", ...allowing("Bash(npm test:*)", "Bash(git * main)", "bash(make)", "Bash(npx tsc *)")],
    ),
  ).toEqual([]);
});

test("a deny rule beats an allow rule in yolo, however the command is dressed", async () => {
  expect(
    await misjudged(
      createProject(),
      {
        deny: [
          "touch a",
          "/usr/bin/touch a",
          "A=1 env touch a",
          "ls; sh -c 'touch a'",
          "git -C sub commit",
          "cat a | sh",
        ],
        allow: ["echo touch a", "touchy", "git log"],
      },
      ["--yolo", ...allowing("Bash"), ...denying("Bash(touch:*)", "Bash(git commit:*)", "Bash(cat * | sh)")],
    ),
  ).toEqual([]);
});

test("path rules hold for the paths that a command names", async () => {
  const project = createProject();
  project.put("private/plan.md", "");
  symlinkSync("private", project.path("public"));
  expect(
    await misjudged(
      project,
      {
        deny: `
        cat private/plan.md
        cd private && head plan.md
        grep -r x public/
        wc < a/b/site.pem
        cat ~/notes/a
        cat /srv/data/a
        cat 'app/[shop]/(admin)/page.tsx'
        echo x > docs/a.md
        sed -i s/a/b/ docs/deep/a.md
        cp a docs/`,
        allow: "cat docs/a.md\necho private/plan.md\ngrep private a.ts\ncat sub/private/plan.md\ncp docs/a.md b.md",
      },
      denying(
        "Read(./private/**)",
        "Read(*.pem)",
        "Read(~/notes)",
        "Read(//srv/data/**)",
        "Read(app/[shop]/(admin)/**)",
        "Edit(docs/**)",
      ),
    ),
  ).toEqual([]);
});

test("a rule lets a line out of the sandbox only if it covers every part", async () => {
  expect(
    await misjudged(
      createProject(),
      {
        allow: `
        git push
        cd . && git push -u origin topic 2>&1 | tail -3; echo "status $?"
        git commit -am work && git push
        npm run e2e && git push
        gh pr view 1 --json title | jq .title > /tmp/title`,
        ask: `
        git push && touch ../a
        npm test && git push
        git push origin $(./name)
        git push > ~/.bashrc
        git push; cat ~/notes.txt
        git push; cat $FILE
        echo x > .husky/pre-push; git push
        GIT_SSH_COMMAND=./x git push
        export PATH=.; git push
        git -c core.sshCommand=./x push
        git push --receive-pack=./x
        (make() { :; }); make; git push
        read PATH <<< .; git push
        x='a[$(./x)]'; echo $((x)); git push
        test -v 'a[$(./x)]'; git push
        bash -c "echo $(cat a)"; git push
        echo --pre=./x | xargs rg a; git push
        ./git push`,
      },
      allowing(
        "Bash(git push:*)",
        "Bash(git commit:*)",
        "Bash(npm test:*)",
        "Unsandboxed(npm run e2e)",
        "Bash(gh pr view:*)",
      ),
    ),
  ).toEqual([]);
});

test("a program planted on PATH does not leave the sandbox under a rule", async () => {
  const project = createProject();
  const env = { PATH: `${project.path(".venv/bin")}:${project.env.PATH}` };
  expect(await misjudged(project, { allow: "git push" }, allowing("Bash(git push:*)"), env)).toEqual([]);
  project.put(".venv/bin/ssh", "", 0o755);
  expect(await misjudged(project, { ask: "git push" }, allowing("Bash(git push:*)"), env)).toEqual([]);
});

test("one family covers reading from the forge, and nothing that changes it", async () => {
  expect(
    await misjudged(
      createProject(),
      {
        allow: `
        gh pr list -R a/b
        gh run view 7 --log-failed | tail
        gh api repos/a/b/pulls --jq '.[].title'
        gh api -X GET search/issues -f q=bug
        gh api graphql -f query='{viewer{login}}'
        git fetch --prune origin && git log origin/main`,
        ask: `
        gh pr merge 1
        gh auth token
        gh auth status --show-token
        gh pr list --json title --jq '$ENV'
        gh api repos/a/b/issues -f title=x
        gh api -X GET -X DELETE repos/a/b
        gh api graphql -f query='mutation{x}'
        git fetch origin +main:main
        git fetch --upload-pack=./x origin
        git pull`,
      },
      allowing("Family(remote-reads)"),
    ),
  ).toEqual([]);
});

test("an ask rule asks in yolo, and beats an allow rule", async () => {
  const project = createProject();
  project.put(".claude/settings.json", JSON.stringify({ permissions: { ask: ["Bash(make:*)"] } }));
  const [answer] = await explain(project, ["make all"], ["--yolo", ...allowing("Bash")]);
  expect(answer).toEqual({ decision: "ask", reason: expect.stringMatching(/Bash\(make:\*\) in .*settings\.json/) });
});

test("a project's allow rules count only once it is trusted, and its leftovers do no harm", async () => {
  const project = createProject();
  project.put(
    ".claude/settings.local.json",
    JSON.stringify({ permissions: { allow: ["Bash(pkill:*)", "Bash(oops"] } }),
  );
  expect(await misjudged(project, { ask: "pkill node" })).toEqual([]);
  expect(await misjudged(project, { allow: "pkill node" }, ["--trust"])).toEqual([]);
});

test.each(["Bash(rm:*", "Bsh(rm:*)", "Read()", "WebFetch(example.com)", "mcp__garden(dig)"])(
  "the malformed rule %s stops a run before its first request",
  async (rule) => {
    const run = await createProject({ git: false }).play([bash("true")], { args: denying(rule) });
    expect([run.code, run.requests.length]).toEqual([2, 0]);
    expect(run.stderr).toContain(`"${rule}"`);
  },
);

test("a damaged policy.toml is named, and nothing is judged without it", async () => {
  const project = createProject({ git: false });
  for (const text of ["version = 1\n[[rules]\n", "version = 2\n", '[[rule]]\ndecision = "deny"\n']) {
    project.put("~/.snaffle/policy.toml", text);
    const run = await project.snaffle(["explain", "ls"]);
    expect([run.code, run.stdout]).toEqual([2, ""]);
    expect(run.stderr).toContain("policy.toml");
  }
});
