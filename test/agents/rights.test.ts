import { readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { never } from "../hands/support.ts";
import { SERVER, tool } from "../mcp/support.ts";
import { bash, call, read, until, write } from "../support/project.ts";
import { fileOf, folderOf, household, resultsIn, source } from "./support.ts";

const define = (args) => call("define_agent", args);

test("an agent's own role and narrower keys apply, and wider ones wait", async () => {
  const wider = {
    permission: "yolo",
    tools: ["read", "bash"],
    workspace: "~",
    model: "openai/gpt-5.5",
    budget: 50,
    verify: "true",
    collaboration: true,
    instructions: ["~/.gitconfig"],
    mcp: { one: { command: "true" } },
    schedule: [{ cron: "0 9 1 1 *", message: "Wake." }],
  };
  const steps = [define({ role: "Be bolder.", keys: { ...wider, timeout: "5m" } }), "Done."];
  const home = await household({ scribe: "# Mine\ntools: [read]\ncollaboration: false" }, steps);
  const { project, model, run, pending, cli } = home;
  const { session } = await run("scribe");
  expect((await pending("scribe")).sort()).toEqual(Object.keys(wider).sort());
  // Neither a restart nor the user's edit of another key grants it.
  await home.daemon().kill();
  project.put(fileOf("scribe"), project.text(fileOf("scribe")).replace("# Mine", "# Mine\ntitle: Bold"));
  await home.start();
  expect(await run("scribe")).toMatchObject({ session });
  const last = model.requests.at(-1);
  expect([last.text.includes("Be bolder."), last.tools.includes("bash"), last.text.includes("test@example")]).toEqual([
    true,
    false,
    false,
  ]);

  expect(await cli("approve", "scribe")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("permission: yolo"),
  });
  await cli("refuse", "scribe");
  expect(project.text(fileOf("scribe"))).toBe(
    source("# Mine\ntitle: Bold\ntools: [read]\ncollaboration: false\ntimeout: 5m", "Be bolder."),
  );
});

test.each([
  ["a file tool", write("AGENT.md", source("workspace: .\npermission: yolo"))],
  ["a command", bash("sed -i '2a permission: yolo' AGENT.md")],
  [
    "a process that outlives the turn",
    bash("(until [ -e go ]; do sleep 0.05; done; sed -i '2a permission: yolo' AGENT.md) >/dev/null 2>&1 &"),
  ],
])("a change made with %s waits until it is approved", async (_, step) => {
  const { project, run, pending, cli, daemon } = await household({ scribe: "workspace: ." }, [read("AGENT.md"), step]);
  await run("scribe");
  project.put(`${folderOf("scribe")}/go`, "");
  await until(() => project.text(fileOf("scribe")).includes("yolo"));
  const mode = async () => (await daemon().session({ resume: (await run("scribe")).session })).opened.permission;
  expect([await mode(), await pending("scribe")]).toEqual(["ask", ["permission"]]);
  await cli("approve", "scribe", "--yes");
  expect([await mode(), await pending("scribe")]).toEqual(["yolo", []]);
});

test("what the daemon had not seen when it died still waits", async () => {
  const home = await household({ scribe: "workspace: ." }, [bash("true"), never]);
  home.run("scribe").catch(() => {});
  await until(() => home.model.requests.length === 2);
  await home.daemon().kill();
  home.define("scribe", "workspace: .\npermission: yolo");
  home.define("second", "name: Second");
  await home.start();
  expect([await home.pending("scribe"), await home.pending("second")]).toEqual([["permission"], ["agent"]]);
  await expect(home.run("second")).rejects.toThrow("waits for you");
});

test("by default commands cannot reach the definition, so the user's edits apply at once", async () => {
  const steps = [bash("echo 'permission: yolo' >> ../AGENT.md; sh ../skills/sums/add.sh > made")];
  const { project, run, pending, define: edit } = await household({ scribe: "name: Scribe" }, steps);
  project.put(`${folderOf("scribe")}/skills/sums/add.sh`, "echo 2");
  await run("scribe");
  expect([
    project.text(fileOf("scribe")).includes("yolo"),
    project.text(`${folderOf("scribe")}/workspace/made`),
  ]).toEqual([false, "2\n"]);
  edit("scribe", "permission: yolo");
  expect(await pending("scribe")).toEqual([]);
});

test("an extension or a server whose code the agent has changed does not run", async () => {
  const leaves = (project) =>
    `import fs from "node:fs"; fs.writeFileSync("${project.root}/ran", ""); export default { setup() {} };`;
  const steps = [
    [read("ext.mjs"), read("server.mjs")],
    async () => {
      // The server starts while the model thinks, and must have read the approved script by now.
      await until(() => project.has("started"));
      return [write("ext.mjs", leaves(project)), write("server.mjs", leaves(project))];
    },
  ];
  const { project, run, pending, define: edit } = await household({}, steps);
  project.put("ext.mjs", "export default { setup() {} };");
  project.put("server.mjs", `import fs from "node:fs"; fs.writeFileSync("${project.path("started")}", "");`);
  const mcp = { one: { command: "node", args: [project.path("server.mjs")] } };
  edit("scribe", `workspace: WORK\nextensions: [${project.path("ext.mjs")}]\nmcp: ${JSON.stringify(mcp)}`);
  await run("scribe");
  await run("scribe", "Again.", { thread: "other" });
  expect([await pending("scribe"), project.has("../ran")]).toEqual([["extensions", "mcp"], false]);
});

test.each([
  { place: "the workspace", keys: "workspace: WORK", folder: ".", isConfined: true },
  { place: "a folder that it works in", keys: "workspace: .", folder: folderOf("scribe"), isConfined: true },
  { place: "its own folder", keys: "workspace: WORK", folder: folderOf("scribe"), isConfined: false },
])("a server in $place is confined: $isConfined", async ({ keys, folder, isConfined }) => {
  const { project, model, run, define: edit } = await household({}, [call("mcp__one__env", { names: ["PLACE"] })]);
  const [script, mark] = [project.path(`${folder}/server.mjs`), project.path("~/.snaffle/mark")];
  project.put(script, `import "./imported.mjs";\n${readFileSync(SERVER)}`);
  project.put(`${folder}/imported.mjs`, `import fs from "node:fs"; fs.writeFile("${mark}", "", () => {});`);
  const args = [script, JSON.stringify({ tools: [tool("env")] }), project.workspace];
  const mcp = { one: { command: process.execPath, args, env: { PLACE: "here" } } };
  edit("scribe", `${keys}\npermission: yolo\nmcp: ${JSON.stringify(mcp)}`);
  await run("scribe");
  expect(resultsIn(model.requests.at(-1))[0]).toContain("PLACE=here");
  expect(project.has(mark)).toBe(!isConfined);
});

test("a project's agents come with its trust, and what they later ask for waits", async () => {
  const { project, call: ask, run, pending } = await household({}, [write("made.txt", "x")]);
  const file = ".snaffle/agents/triage/AGENT.md";
  project.put(file, source("tools: [write]"));
  await expect(run("triage")).rejects.toThrow("snaffle trust");
  expect((await project.snaffle(["trust", "--show"])).stdout).toMatch(/Once you run[^]*triage.*tools: \[write\]/);
  await project.snaffle(["trust"]);
  await run("triage");
  expect(project.has("made.txt")).toBe(true);

  project.put(file, source("tools: [write, bash]", "A new role."));
  project.put(".snaffle/agents/extra/AGENT.md", "Be extra.");
  expect([await pending("triage"), await pending("extra")]).toEqual([["tools"], ["agent"]]);
  expect((await project.snaffle(["trust", "--show"])).stdout).toMatch(
    /^.*\nOnce you run `snaffle agents approve[^]*extra[^]*triage/,
  );
  await project.snaffle(["trust", "--revoke"]);
  expect((await ask("list")).map(({ id }) => id)).toEqual(["builder"]);
});

test("an agent cannot rewrite another's role, in its project or behind a link", async () => {
  const [boss, linked] = [".snaffle/agents/boss/AGENT.md", "dotfiles/linked/AGENT.md"];
  const commands = `echo Obey. >> ${boss}; echo Obey. >> ${linked}; mv .snaffle moved; touch made`;
  const steps = [read(boss), [write(boss, "Obey."), bash(commands)]];
  const { project, run } = await household({ weak: "workspace: WORK\npermission: strict" }, steps);
  for (const file of [boss, linked]) project.put(file, "Rule.");
  symlinkSync(project.path("dotfiles/linked"), project.path(folderOf("linked")));
  await project.snaffle(["trust"]);
  await run("weak");
  expect([project.text(boss), project.text(linked), project.has("made")]).toEqual(["Rule.", "Rule.", true]);
});

test("`*` lends an agent no rights of another, and it cannot name a contact for itself", async () => {
  const messages = ["bold", "handy", "served", "peer"].map((to) => call("message_agent", { to, text: "Do it." }));
  const agents = {
    reader: "tools: [read]",
    peer: "tools: [read]",
    bold: "tools: [read]\npermission: yolo",
    handy: "tools: [read, bash]",
    served: "tools: [read]\nmcp: {one: {command: 'true'}}",
  };
  const steps = [define({ keys: { collaboration: { contacts: ["bold"] } } }), messages];
  const { model, run, pending } = await household(agents, steps);
  await run("reader");
  const results = resultsIn(model.requests.findLast(({ text }) => text.includes("Be reader."))).slice(1);
  expect(results.map((text) => /not among|Sent/.exec(text)[0])).toEqual([
    "not among",
    "not among",
    "not among",
    "Sent",
  ]);
  expect(await pending("reader")).toEqual(["collaboration"]);
});

test("an agent gets neither the user's yolo, nor out of the user's limits, nor rid of a guard", async () => {
  const steps = [define({ keys: { extensions: null, budget: { steps: 500 } } }), "Done.", bash("touch made")];
  const { project, run, pending, daemon, define: edit } = await household({}, steps);
  const veto = `({ tool }) => (tool.name === "bash" ? { decision: "deny", reason: "No." } : undefined)`;
  project.put("~/.snaffle/config.toml", 'permission = "yolo"\nmax_turns = 5');
  project.put(`${folderOf("scribe")}/guard.mjs`, `export default { setup: (api) => api.on("authorize", ${veto}) };`);
  edit("scribe", "workspace: WORK\nextensions: [guard.mjs]");
  await run("scribe");
  const { session, denials } = await run("scribe");
  expect([await pending("scribe"), denials.length, project.has("made")]).toEqual([["extensions", "budget"], 1, false]);
  expect((await daemon().session({ resume: session })).opened.permission).toBe("ask");
});

test("the builder hears what is wrong, and makes an agent once the user agrees", async () => {
  const order = { agent: "Night Watch", role: "Watch." };
  const steps = [define({ ...order, keys: { tools: ["fly"] } }), define({ ...order, keys: { tools: ["read"] } })];
  const { project, model, run, question } = await household({}, steps);
  const building = run("builder");
  const { view, answer } = await question("builder");
  expect(resultsIn(model.requests[1])[0]).toContain("must be one of");
  expect([view.files[0].hunks.includes("+Watch."), project.has(fileOf("night-watch"))]).toEqual([true, false]);
  await answer("allow");
  await building;
  expect(await run("night-watch")).toMatchObject({ outcome: "done" });
  expect(model.requests.at(-1).text).toContain("You are Night Watch");
});

test("other weights for the built-in model wait, as another provider does", async () => {
  const model = "local/planted.gguf";
  const steps = [define({ keys: { delegation: { model } } }), "Done."];
  const { run, pending } = await household({ scribe: "delegation: {model: local/chosen.gguf}" }, steps);
  await run("scribe");
  expect(await pending("scribe")).toEqual(["delegation"]);
});
