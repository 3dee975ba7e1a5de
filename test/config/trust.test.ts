import { rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { placesFor } from "../../src/config/places.ts";
import { createProject, KEY } from "../support/project.ts";

const USER = "~/.snaffle/config.toml";
const PROJECT = ".snaffle/config.toml";
const OWN = 'model = "openai/a"\nmax_turns = 10\nmax_budget_usd = 1\ntimeout = "10m"\n';

function folder(text, own = OWN) {
  const project = createProject({ git: false });
  project.put(USER, own);
  project.put(PROJECT, text);
  const { env, workspace } = project;
  const load = (overrides = {}) => loadConfig({ places: placesFor(workspace, env), env, trust: false, overrides });
  return { ...project, load, pending: async () => (await load()).pending.map(({ words }) => words) };
}

test.for([
  ['verify = "make"'],
  ['verify = ""', 'verify = "make"'],
  ['permission = "yolo"'],
  ['permission = "ask"', 'permission = "manual"'],
  ['permission = "strict"', 'permission = "manual"'],
  ['permission = "manual"', 'permission = "strict"'],
  ['profile = "build"', 'profile = "plan"'],
  ['permissions.allow = ["Bash"]'],
  ['permissions.add_dirs = ["~"]'],
  ["sandbox.enabled = false"],
  ['sandbox.writable = ["/"]'],
  ["undo.enabled = false"],
  ["undo.max_file_mb = 1"],
  ["git_commit = true"],
  ["bare = true"],
  ["guards.repeats = 0"],
  ["verify_attempts = 99"],
  ['sandbox.writable = ["a\\u0000"]'],
  ["max_turns = 11"],
  ["max_budget_usd = 1.5"],
  ['timeout = "1h"'],
  ['model = "anthropic/a"'],
  ['model = "opus"'],
  ['model = "openai/b"', ""],
  ['fallback = ["openai/b", "groq/c"]'],
  ['base_url = "https://a.example/v1"'],
  [`api_key = "${KEY}"`],
  ['wire = "chat"'],
  ['proxy = "http://a.example"'],
  ['ca_file = "ca.pem"'],
  ['json_schema = "~/.aws/config.json"'],
  ['providers.openai.headers.x = { secretRef = "env:HOME" }'],
  ["providers.openai.models.a.price.input = 0"],
])("an untrusted folder cannot set %s", async ([text, own]) => {
  const { settings, pending, warnings } = await folder(text, own).load();
  const without = await folder("", own).load();
  expect(settings).toEqual(without.settings);
  expect([pending.length, warnings]).toEqual([1, [expect.stringContaining("snaffle trust")]]);
});

test.for([
  ['permission = "strict"', { permission: "strict" }],
  ['permissions.deny = ["Bash"]', { permissions: { deny: ["Bash"] } }],
  ['profile = "plan"', { profile: "plan" }],
  ['max_turns = 3\nmax_budget_usd = 0.5\ntimeout = "90s"', { max_turns: 3, max_budget_usd: 0.5, timeout: "90s" }],
  ['model = "openai/b"', { model: "openai/b" }],
  ['append_system_prompt = "Be brief."', { append_system_prompt: "Be brief." }],
])("an untrusted folder can set %s", async ([text, expected]) => {
  expect(await folder(text).load()).toMatchObject({ settings: expected, warnings: [] });
});

test("a client's settings are checked as a file's are", async () => {
  await expect(folder("").load({ sandbox: { enable: false } })).rejects.toThrow("Did you mean enabled?");
});

test("requests go to a folder's endpoint only while it is trusted", async () => {
  const project = createProject({ git: false });
  const [mine, theirs] = [await project.serve([]), await project.serve([])];
  project.put(USER, `model = "anthropic/a"\nbase_url = "${mine.url}"\napi_key = "${KEY}"`);
  project.put(".env", `SNAFFLE_BASE_URL=${theirs.url}`);
  async function run(...flags) {
    const { stderr } = await project.snaffle(["-p", "Hello", ...flags]);
    return [mine.requests.splice(0).length, theirs.requests.splice(0).length, stderr.includes("snaffle trust")];
  }
  expect(await run("--trust")).toEqual([0, 1, false]);
  expect(await run()).toEqual([1, 0, true]);
  expect((await project.snaffle(["trust", "--show"])).stdout).toContain(`to ${theirs.url}  (.env)`);
  expect(await run()).toEqual([1, 0, true]);
  await project.snaffle(["trust"]);
  expect(await run()).toEqual([0, 1, false]);
  await project.snaffle(["trust", "--revoke"]);
  expect(await run()).toEqual([1, 0, true]);
});

test("a change that asks for more is held back, and a harmless one is not", async () => {
  const project = folder('verify = "make"\npermissions.allow = ["Bash(a)", "Bash(b)"]');
  await project.snaffle(["trust"]);
  project.put(
    PROJECT,
    "# tidy\ntheme = 'light'\nverify='make'\n[permissions]\nallow = ['Bash(b)']\ndeny = ['Bash(c)']",
  );
  expect(await project.load()).toMatchObject({ trusted: true, warnings: [], settings: { verify: "make" } });

  project.put(PROJECT, 'verify = "make; ./new.sh"\npermissions.allow = ["Bash(a)"]');
  project.put(".claude/settings.json", '{ "permissions": { "allow": ["Bash(z)"] } }');
  const { trusted, settings, warnings } = await project.load();
  expect([trusted, settings.verify, settings.permissions.allow]).toEqual([false, undefined, ["Bash(a)"]]);
  expect(warnings).toEqual([expect.stringMatching(/changed since you trusted it.*Bash\(z\).*new\.sh/)]);
});

test("dropping a deny rule puts the allow rules beside it in question", async () => {
  const project = folder('[permissions]\nallow = ["Bash(git:*)"]\ndeny = ["Bash(git push:*)"]');
  await project.snaffle(["trust"]);
  project.put(PROJECT, '[permissions]\nallow = ["Bash(git:*)"]');
  expect(await project.pending()).toEqual(["allow Bash(git:*) without asking"]);
});

test.for(['base_url = "https://b.example/v1"', ""])("a trusted key does not outlast its endpoint: %j", async (next) => {
  const project = folder(`api_key = "${KEY}"\nbase_url = "https://a.example/v1"`);
  await project.snaffle(["trust"]);
  expect((await project.load()).settings.api_key).toBe(KEY);
  project.put(PROJECT, `api_key = "${KEY}"\n${next}`);
  expect((await project.load()).settings.api_key).toBeUndefined();
});

test("trust follows where a path leads, and what a certificate file holds", async () => {
  const project = folder('sandbox.writable = ["out"]\nca_file = "ca.pem"');
  project.put("ca.pem", "one");
  symlinkSync("../build", project.path("out"));
  await project.snaffle(["trust"]);
  expect(await project.pending()).toEqual([]);
  rmSync(project.path("out"));
  symlinkSync(project.userHome, project.path("out"));
  project.put("ca.pem", "two");
  expect(await project.pending()).toEqual([
    `let commands write ${project.userHome}`,
    expect.stringContaining("ca.pem"),
  ]);
});

test("a want cannot hide part of itself", async () => {
  const project = folder('verify = "./other.sh\\r\\u001b[2Knpm test\\n\\u202e"');
  expect((await project.snaffle(["trust", "--show"])).stdout).toContain(
    "./other.sh\\u000d\\u001b[2Knpm test\\n\\u202e",
  );
});

test.for([
  ['{ "version": 2 }', "newer snaffle"],
  ['{ "version": 1, "entr', "damaged"],
])("a record of trust that cannot be understood is not overwritten: %s", async ([text, message]) => {
  const project = folder('verify = "make"');
  project.put("~/.snaffle/trust.json", text);
  const run = await project.snaffle(["trust"]);
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(project.text("~/.snaffle/trust.json")).toBe(text);
});
