import { once } from "node:events";
import { createServer } from "node:net";
import { resolve } from "node:path";
import { parse } from "smol-toml";
import { expect, onTestFinished, test } from "vitest";
import { PRESETS } from "../../src/providers/presets.ts";
import { runDaemon } from "../support/daemon.ts";
import { createProject, until } from "../support/project.ts";
import { checkPage, openWeb } from "./support.ts";

const USER = "~/.snaffle/config.toml";
const stored = (project) => JSON.parse(project.text("~/.snaffle/secrets.json")).entries;
const button = (within, name) => within.getByRole("button", { name, exact: true });
const group = (within, name) => within.getByRole("group", { name, exact: true });
const field = (within, name) => within.getByLabel(name, { exact: true });

/** All that the daemon sends the page from now on. */
async function overhear(page) {
  const frames = [];
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => frames.push(String(payload))));
  await page.reload();
  return () => frames.join("\n");
}

test("the first run is the wizard, by keyboard alone", async () => {
  const project = createProject();
  const key = "sk-new-77c1e0b95a";
  const model = await project.serve([], { models: ["small", "large"] });
  // The wizard looks for servers on this machine, so each is pointed at one that hangs up.
  const dead = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  onTestFinished(() => void dead.close());
  await once(dead, "listening");
  const locals = Object.keys(PRESETS).filter((name) => PRESETS[name].local);
  expect(locals).toContain("ollama");
  const urls = [...locals.map((name) => [name, `http://127.0.0.1:${dead.address().port}`]), ["deepseek", model.url]];
  project.put(USER, urls.map(([name, url]) => `[providers.${name}]\nbase_url = "${url}"\n`).join(""));
  const { page, visit, daemon } = await openWeb(null, { project });
  const heard = await overhear(page);
  await visit("settings", "setup");

  async function answer(title, text) {
    await page.getByRole("form", { name: title }).locator(":focus").waitFor();
    await page.keyboard.type(text);
    await page.keyboard.press("Enter");
  }
  await page.getByRole("button", { name: /DeepSeek/i }).waitFor();
  await checkPage(page, "wizard");
  await answer(/provider/i, "deepseek");
  await page.getByRole("button", { name: "Paste a key" }).press("Enter");
  await answer(/Paste your key/, key);
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /^large/ })
    .press("Enter");

  await until(async () => (await field(page, "Model").inputValue()) === "deepseek/large");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(stored(project).deepseek.value).toBe(key);
  expect(heard()).toContain("Ready: deepseek/large");
  expect(heard()).not.toContain(key);
  expect((await (await daemon.session()).run("Hello")).outcome).toBe("done");
});

test("a save keeps comments, references and digits, and a stale one is refused", async () => {
  const project = createProject();
  const text = `# Mine
max_turns = 40 # enough
[permissions]
deny = [
  # Releases are by hand.
  "Bash(npm publish:*)", # never
  "Bash(curl:*)",
]
[providers.work]
api_key = { secretRef = "env:WORK_KEY" }
`;
  project.put(USER, text);
  const { page, visit, daemon } = await openWeb([], { project });
  const session = await daemon.session();
  await visit("settings", "safety");
  await field(page, "Deny").fill("Bash(npm publish:*)\nBash(");
  await field(page, "Max turns").press("Enter");
  await page.getByRole("alert").getByText("is malformed").waitFor();
  expect(project.text(USER)).toBe(text);

  await field(page, "Deny").fill("Bash(npm publish:*)\nBash(git push:*)");
  await field(page, "Permission").selectOption("strict");
  await field(page, "Max turns").press("Enter");
  await page.getByText("Saved in").waitFor();
  const saved = text.replace("curl", "git push").replace("# enough\n", '# enough\npermission = "strict"\n');
  expect(project.text(USER)).toBe(saved);
  expect((await session.call("session.status", {})).permission).toBe("strict");

  await field(page, "Max turns").fill("50");
  await visit("agents");
  await page.getByText("Your edits are not saved yet").waitFor();
  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  await (await asked).dismiss();
  await visit("settings", "safety");
  await field(page, "Max turns").waitFor();
  await project.snaffle(["config", "set", "max_turns", "7"]);
  await field(page, "Max turns").press("Enter");
  await page.getByRole("alert").getByText("changed elsewhere").waitFor();
  expect(project.text(USER)).toBe(saved.replace("40", "7"));
  expect(await field(page, "Max turns").inputValue()).toBe("50");
  await checkPage(page, "stale");
  await button(page, "Discard, and show the newer values").click();
  expect(await field(page, "Max turns").inputValue()).toBe("7");

  await visit("settings", "chat");
  await field(group(page, "Discord"), "Owner").fill("1290000000000000123");
  await field(group(page, "Discord"), "Allow").fill("1290000000000000125");
  await button(page, "Save").click();
  await until(() => parse(project.text(USER)).chat);
  await page.reload();
  expect(await field(group(page, "Discord"), "Owner").inputValue()).toBe("1290000000000000123");
  expect(parse(project.text(USER)).chat.discord).toEqual({
    owner: "1290000000000000123",
    allow: ["1290000000000000125"],
  });
});

test("no page is sent a secret", async () => {
  const project = createProject();
  const secrets = ["literal", "header", "password", "query", "variable", "argument", "stored", "typed", "short"].map(
    (name, at) => (name === "short" ? "q7Zx" : `sk-${name}-91b${at}c4e7d2`),
  );
  const [literal, header, password, query, variable, argument, kept, typed, short] = secrets;
  project.put(
    USER,
    `proxy = "http://me:${password}@127.0.0.1:9"
verify = "TOKEN=${kept} npm test"
[providers.work]
base_url = "http://127.0.0.1:9/v1?key=${query}"
api_key = "${literal}"
headers = { X-Team = "${header}" }
[web_search]
api_key = "${short}"
`,
  );
  const server = { command: "node", args: ["--key", argument], env: { API_KEY: variable } };
  project.put("~/.snaffle/mcp.json", JSON.stringify({ mcpServers: { notes: server } }));
  await project.snaffle(["secret", "set", "deploy"], { input: kept });
  const { page, visit } = await openWeb([], { project });
  const heard = await overhear(page);

  await visit("settings", "providers");
  const work = group(page, "work");
  await field(work, "Base URL").fill("http://127.0.0.1:9/v2?key=(hidden)");
  await button(page, "Save").click();
  await page.getByRole("alert").getByText("is hidden here").waitFor();
  await button(page, "Discard").click();
  await field(work, "API key").fill(typed);
  await button(page, "Save").click();
  await work.getByPlaceholder("secret:providers.work.api_key").waitFor();
  const { api_key, ...rest } = parse(project.text(USER)).providers.work;
  expect(stored(project)[api_key.secretRef.slice("secret:".length)].value).toBe(typed);
  expect(rest).toEqual({ base_url: `http://127.0.0.1:9/v1?key=${query}`, headers: { "X-Team": header } });
  expect(await field(work, "API key").inputValue()).toBe("");

  const links = await page.getByRole("navigation", { name: "Settings" }).getByRole("link").all();
  expect(links.length).toBeGreaterThan(12);
  for (const link of links) {
    await page.setViewportSize({ width: 1280, height: 800 });
    const title = await link.textContent();
    await link.press("Enter");
    await page.getByRole("heading", { name: title, exact: true }).waitFor();
    await page.locator(".settings h1 + p.muted:not(.loading)").waitFor();
    // The forms are all drawn alike, and the long ones are slow to check.
    if (process.env.SCREENSHOTS || /Providers|MCP/.test(title)) await checkPage(page, `settings-${title}`);
  }
  expect(heard()).toContain("secret:deploy");
  expect(secrets.filter((secret) => heard().includes(secret))).toEqual([]);
});

const COUNTER = `let count = 0;
export default {
  settings: {
    type: "object",
    required: ["label"],
    properties: {
      label: { type: "string", title: "What is counted" },
      step: { type: "integer", default: 1 },
      pin: { type: "string", writeOnly: true, minLength: 4 },
    },
  },
  setup: (api, { pin }) => api.command({ name: "pin", description: "Adds one", run: () => "Next " + (Number(pin) + 1) }),
  panel: (context, { label, step }) => ({
    views: [{ type: "table", columns: ["Kind", "Count"], rows: [[label, String(count)]] }],
    actions: [
      {
        label: "Count up",
        input: { type: "object", required: ["times"], properties: { times: { type: "integer", minimum: 1 } } },
        run: ({ times }) => "Now " + (count += times * step),
      },
    ],
  }),
};`;

test("a plugin's form, panel and action appear once it is turned on", async () => {
  const project = createProject();
  project.put("~/counter/plugin.mjs", COUNTER);
  const { page, visit, client, daemon } = await openWeb([], { project });
  await visit("settings", "plugins");
  await button(page, "Add a plugin").click();
  await field(page, "Source").fill(project.path("~/counter"));
  await page.keyboard.press("Enter");
  await button(page, "Turn on: counter").click();
  await page.getByRole("dialog").getByText("with all your rights").waitFor();
  await button(page, "Enable it").click();
  await button(page, "Turn off: counter").waitFor();
  await checkPage(page, "plugins");

  await visit("settings", "plugin.counter");
  await page.getByText("label is missing").waitFor();
  await field(page, "What is counted").fill("<b>Sheep</b>");
  await field(page, "Pin").fill("8231");
  await field(page, "Step").fill("two");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("step must be integer").waitFor();
  await field(page, "Step").fill("2");
  await page.keyboard.press("Enter");
  await page.getByRole("cell", { name: "<b>Sheep</b>" }).waitFor();
  expect(parse(project.text(USER)).plugins.counter).toEqual({
    label: "<b>Sheep</b>",
    step: 2,
    pin: { secretRef: expect.any(String) },
  });
  expect(Object.values(stored(project))).toEqual([{ value: "8231" }]);
  const { views } = await (await daemon.session()).call("session.command", { name: "pin", argument: "" });
  expect(views[0].text).toBe("Next 8232");
  expect(await field(page, "Pin").inputValue()).toBe("");

  const { form } = await client.call("settings.panel", { panel: "plugin.counter", scope: "project" });
  expect(JSON.stringify(form.fallbacks)).not.toContain('"8231"');
  const act = (pin) =>
    client.call("settings.act", { panel: "plugin.counter", scope: "project", action: form.id, input: { pin } });
  await expect(act("44")).rejects.toThrow(/pin/);
  expect(Object.keys(stored(project))).toHaveLength(1);

  await button(page, "Count up").click();
  await field(page, "Times").fill("0");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  await checkPage(page, "plugin-action");
  await field(page, "Times").fill("3");
  await page.keyboard.press("Enter");
  await page.getByRole("cell", { name: "6", exact: true }).waitFor();
  await checkPage(page, "plugin");
});

test("the other panels change what the subcommands read", async () => {
  const project = createProject();
  project.put("~/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up\n---\nTidy.");
  project.put(".snaffle/config.toml", 'verify = "npm test"');
  const rule = `project = ${JSON.stringify(project.workspace)}\ndecision = "allow"\nrule = "Bash(make:*)"`;
  project.put("~/.snaffle/policy.toml", `[[rules]]\n${rule}\n`);
  const daemon = await runDaemon(project, (await project.serve([])).env);
  const client = await daemon.client();
  const show = (panel, scope?) => client.call("settings.panel", { panel, scope });
  async function prepare(panel, label, item?) {
    const shown = await show(panel);
    const { id } = (item ? shown.items.find(({ name }) => name === item) : shown).actions.find(
      (each) => each.label === label,
    );
    return (input?, session?) => client.call("settings.act", { panel, action: id, input, session });
  }
  const act = async (panel, label, input?, item?) => (await prepare(panel, label, item))(input);
  const listed = async (command) => JSON.parse((await project.snaffle([command, "--json"])).stdout);

  const server = { name: "mine", scope: "project", command: "node", args: [resolve("test/mcp/server.mjs")] };
  await act("mcp", "Add a server", { ...server, env: { API_KEY: "sk-mcp-5d1e77a0c3", DEBUG: "1" } });
  const { env } = JSON.parse(project.text(".mcp.json")).mcpServers.mine;
  expect(env).toEqual({ API_KEY: { secretRef: expect.stringMatching(/^secret:mine\.env\.API_KEY/) }, DEBUG: "1" });

  const session = await daemon.session({ attended: true });
  const trusting = (await prepare("trust", "Trust this folder"))({}, session.id);
  await session.call("session.answer", {
    questionId: (await session.heard("question.asked")).id,
    answer: { choice: "yes" },
  });
  await trusting;
  expect(await listed("mcp")).toMatchObject([{ name: "mine", state: "connected" }]);
  await act("mcp", "Remove", {}, "mine");
  expect(project.text(".mcp.json")).not.toContain("mine");

  await act("lsp", "Add a server", { name: "ruby", command: ["ruby-lsp"], languages: [".rb=ruby"] });
  expect(await listed("lsp")).toMatchObject([{ name: "ruby", languages: { ".rb": "ruby" } }]);
  await act("lsp", "Remove", {}, "ruby");
  expect((await show("lsp")).items).toEqual([]);

  await act("skills", "Add skills", { source: "~/tidy" });
  expect(project.has("~/.snaffle/skills/tidy/SKILL.md")).toBe(true);
  await act("skills", "Remove", {}, "tidy");
  expect(project.has("~/.snaffle/skills/tidy")).toBe(false);

  await act("rules", "Forget", {}, "Bash(make:*)");
  expect(project.text("~/.snaffle/policy.toml")).not.toContain("make");

  await act("memory", "Add a note", { note: "Tabs" });
  const forget = await prepare("memory", "Forget", "Tabs");
  await act("memory", "Edit", { note: "Tabs, four wide" }, "Tabs");
  await expect(forget()).rejects.toThrow("changed elsewhere");
  expect(JSON.stringify(await session.call("session.command", { name: "memory", argument: "" }))).toContain(
    "four wide",
  );

  await act("secrets", "Add a secret", { name: "deploy", value: "first-9a7c1e44" });
  await expect(act("secrets", "Add a secret", { name: "deploy", value: "x" })).rejects.toThrow("there already");
  const replace = await prepare("secrets", "Replace", "deploy");
  await project.snaffle(["secret", "set", "deploy"], { input: "newer-9a7c1e44" });
  await expect(replace({ value: "older-9a7c1e44" })).rejects.toThrow("changed elsewhere");
  expect(stored(project).deploy.value).toBe("newer-9a7c1e44");

  // Of two saves from one version, one is made. A key that is typed for a project stays out of its file.
  const { form } = await show("providers", "project");
  const save = (api_key) =>
    client.call("settings.act", {
      panel: "providers",
      scope: "project",
      action: form.id,
      input: { web_search: { api_key } },
    });
  const outcomes = await Promise.allSettled(["one-5c0de7a1b2", "two-5c0de7a1b2"].map(save));
  expect(outcomes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  expect(project.text(".snaffle/config.toml")).toMatch(/^verify = "npm test"\n.*secretRef/s);
  expect(project.text(".snaffle/config.toml")).not.toContain("5c0de7a1b2");
});

test("a plugin's secrets in lists go to the store too, and stay with their items", async () => {
  const project = createProject();
  project.put(
    "~/relay/plugin.mjs",
    `export default {
      settings: { type: "object", properties: {
        tokens: { type: "array", items: { type: "string" } },
        accounts: { type: "array", items: { properties: { name: { type: "string" }, pin: { type: "string", writeOnly: true } } } },
      } },
      panel: (_, { tokens, accounts }) => ({ about: [tokens, accounts?.map(({ pin }) => pin)].join(";").toUpperCase() }),
    };`,
  );
  await project.snaffle(["plugins", "add", project.path("~/relay")]);
  await project.snaffle(["plugins", "enable", "relay"]);
  const client = await (await runDaemon(project)).client();
  const show = () => client.call("settings.panel", { panel: "plugin.relay" });
  async function save(change) {
    const { id, values } = (await show()).form;
    await client.call("settings.act", { panel: "plugin.relay", action: id, input: change(values) });
  }

  await save(() => ({ tokens: ["first-a1", "second-b2"], accounts: [{ name: "work", pin: "third-c3" }] }));
  await save((values) => ({ ...values, tokens: [values.tokens[1], "fourth-d4"] }));
  expect(project.text(USER)).toContain('name = "work"');
  expect(project.text(USER)).not.toMatch(/first-a1|second-b2|third-c3|fourth-d4/);
  expect((await show()).about).toBe("SECOND-B2,FOURTH-D4;THIRD-C3");

  project.put(USER, '[plugins.relay]\ntokens = ["first-a1"]\naccounts = [{ name = "work", password = "second-b2" }]');
  expect((await project.snaffle(["config", "get", "plugins"])).stdout).toMatch(/^[^-]*name = "work"[^-]*$/);
});
