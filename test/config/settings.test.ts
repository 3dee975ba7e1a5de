import { chmodSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BIN, createProject, KEY } from "../support/project.ts";

const USER = "~/.snaffle/config.toml";
const PROJECT = ".snaffle/config.toml";

const scratch = () => createProject({ git: false });

async function get(project, key, options?) {
  const run = await project.snaffle(["config", "get", key, "--json"], options);
  expect(run.stderr).toBe("");
  return JSON.parse(run.stdout);
}

test("each layer beats those before it, up to the flags", async () => {
  const project = scratch();
  const modelUsed = async (args, env) => {
    const { requests } = await project.play([], { args: ["--trust", ...args], env: { SNAFFLE_MODEL: "", ...env } });
    return requests[0].body.model;
  };
  project.put(USER, 'model = "anthropic/from-user"');
  expect(await modelUsed([], {})).toBe("from-user");
  project.put(PROJECT, 'model = "anthropic/from-project"');
  expect(await modelUsed([], {})).toBe("from-project");
  project.put(".env", "SNAFFLE_MODEL=anthropic/from-dotenv");
  expect(await modelUsed([], {})).toBe("from-dotenv");
  const env = { SNAFFLE_MODEL: "anthropic/from-env" };
  expect(await modelUsed([], env)).toBe("from-env");
  expect(await modelUsed(["--model", "anthropic/from-flag"], env)).toBe("from-flag");
});

test("tables merge, rule lists add up, and list says where each value came from", async () => {
  const project = scratch();
  project.put(USER, 'compaction.keep_steps = 4\n[permissions]\ndeny = ["Bash(a)"]');
  project.put(PROJECT, 'compaction.receipts = false\n[permissions]\ndeny = ["Bash(b)"]');
  project.put("~/.claude/settings.json", '{ "permissions": { "deny": ["Bash(c)"], "allow": ["Bash(ls)"] }, "x": 1 }');
  project.put(".claude/settings.local.json", '// mine\n{ "permissions": { "deny": ["Bash(d)",], }, }');

  expect(await get(project, "compaction")).toEqual({ keep_steps: 4, receipts: false });
  expect(await get(project, "permissions.deny")).toEqual(["Bash(c)", "Bash(a)", "Bash(d)", "Bash(b)"]);
  const { stdout } = await project.snaffle(["config", "list", "--json"], { env: { SNAFFLE_PERMISSION: "strict" } });
  expect(JSON.parse(stdout)).toEqual(
    expect.arrayContaining([
      { key: "compaction.keep_steps", value: 4, source: project.path(USER) },
      { key: "permissions.allow", value: ["Bash(ls)"], source: project.path("~/.claude/settings.json") },
      { key: "permissions.deny", value: ["Bash(b)"], source: project.path(PROJECT) },
      { key: "permission", value: "strict", source: "SNAFFLE_PERMISSION" },
      { key: "retries", value: 8, source: "default" },
    ]),
  );
});

test.for([
  [USER, '# mine\nmodle = "a/b"', ":2: modle is not a known key. Did you mean model?"],
  [PROJECT, "[sandbox]\n\nenabled = 1", ":3: sandbox.enabled must be true or false."],
  [USER, "[sandbx]\nenabled = true", ":1: sandbx is not a known key. Did you mean sandbox?"],
  [
    USER,
    '[undo]\nmodel = "a/b"',
    ":2: undo.model is not a known key. Did you mean model, which goes above the first [table]?",
  ],
  [USER, 'deny = ["Bash"]', ":1: deny is not a known key. Did you mean permissions.deny?"],
  [
    USER,
    '[providers.a]\nwire = "chat"\nbaseurl = "x"',
    ":3: providers.a.baseurl is not a known key. Did you mean base_url?",
  ],
  [USER, '[providers.a.models."x/y.z"]\nwindow = "8k"', ":2: providers.a.models.x/y.z.window must be a whole number"],
  [USER, 'retries = "3"', ":1: retries must be a whole number of at least 0. Write it without quotes."],
  [USER, "bare =\u00a0true", ":1: This is not valid TOML: invalid value. The line has an unusual space"],
  [USER, 'permission = "YOLO"', ":1: permission must be one of manual, ask, yolo, strict."],
  [USER, "\n\nundo = 2027-01-02", ":3: undo must be a table."],
  [USER, "\n[[providers]]", ":2: providers must be"],
  [USER, `theme = "dark"\napi_key = ${KEY}`, ":2: This is not valid TOML"],
  [USER, Buffer.from('\ufefftheme = "dark"', "utf16le"), " is not UTF-8 text."],
  [".env", "A=1\nSNAFFLE_CONTEXT_WINDOW=big", ":2: SNAFFLE_CONTEXT_WINDOW: context_window must be a whole number"],
  [".claude/settings.json", '{\n"permissions": {\n"deny": "Bash" } }', ":3: permissions.deny must be a list"],
  ["~/.claude/settings.json", '{\n"permissions": {} "a": 1 }', ":2: This is not valid JSON: comma expected."],
])("a fault in %s is one line: %s", async ([file, text, message]) => {
  const project = scratch();
  project.put(file, text);
  const run = await project.snaffle(["-p", "Hello"]);
  expect(run.stderr).toContain(`snaffle: ${project.path(file)}${message}`);
  expect([run.code, run.stderr.split("\n").length]).toEqual([2, 2]);
  expect(run.stderr).not.toContain(KEY);
});

test("a wrong variable is named", async () => {
  const run = await scratch().snaffle(["-p", "Hello"], { env: { SNAFFLE_BASE_URL: "localhost/v1" } });
  expect([run.code, run.stderr]).toEqual([2, expect.stringMatching(/^snaffle: SNAFFLE_BASE_URL: .* http:\/\/.*\n$/)]);
});

test("files work with a byte order mark, CRLF and the rest of a project's .env", async () => {
  const project = scratch();
  project.put(USER, '\ufeffthinking = "low" # cheap\r\n');
  project.put(".claude/settings.json", '\ufeff{ "permissions": { "deny": ["Bash(a)"] } }\r\n');
  project.put(".claude/settings.local.json", "");
  project.put(
    ".env",
    '\ufeffexport SNAFFLE_PERMISSION = "strict" # here\r\nnonsense\r\nSNAFFLE_CONTEXT_WINDOW=8192\r\n# SNAFFLE_WIRE=no\r\n',
  );
  const rows = JSON.parse((await project.snaffle(["config", "list", "--json"])).stdout);
  expect(Object.fromEntries(rows.map(({ key, value }) => [key, value]))).toMatchObject({
    thinking: "low",
    "permissions.deny": ["Bash(a)"],
    permission: "strict",
    context_window: 8192,
  });
});

test("a project's own key in .env does not pay for snaffle, and .env may be a folder", async () => {
  const project = scratch();
  const model = await project.serve([]);
  project.put(".env", `ANTHROPIC_API_KEY=${KEY}\n`);
  const run = await project.snaffle(["-p", "Hello", "--trust"], { env: { ANTHROPIC_BASE_URL: model.url } });
  expect([run.code, model.requests.length]).toEqual([2, 0]);

  const other = scratch();
  other.put(".env/bin/python", "");
  expect(await get(other, "permission")).toBe("ask");
});

test("files are found beside their settings, and lists of paths in the workspace", async () => {
  const project = scratch();
  project.put(USER, 'ca_file = "ca.pem"\nsandbox.hidden = [".env", "~/private", "~odd"]');
  project.put(PROJECT, 'json_schema = "answer.json"');
  const elsewhere = async (key) =>
    JSON.parse(
      (await project.snaffle(["config", "get", key, "--json", "--workspace", "work"], { cwd: project.root })).stdout,
    );
  expect(await elsewhere("ca_file")).toBe(project.path("~/.snaffle/ca.pem"));
  expect(await elsewhere("json_schema")).toBe(project.path("answer.json"));
  expect(await elsewhere("sandbox.hidden")).toEqual([".env", "~/private", "~odd"].map(project.path));
});

test("in the user's home folder, the user's files are not a project's", async () => {
  const project = scratch();
  project.put(USER, 'verify = "make"');
  project.put("~/.claude/settings.json", '{ "permissions": { "allow": ["Bash(ls)"] } }');
  const run = await project.snaffle(["trust", "--show", "--json"], { cwd: project.userHome });
  expect(JSON.parse(run.stdout).wants).toEqual([]);
  expect(await get(project, "verify", { cwd: project.userHome })).toBe("make");
});

test("a key beside one model does not follow a flag to another provider", async () => {
  const project = scratch();
  const other = await project.serve([]);
  project.put(USER, `model = "openai/a"\napi_key = "${KEY}"\n[providers.vllm]\nbase_url = "${other.url}"`);
  const run = await project.snaffle(["-p", "Hello", "--model", "vllm/b"]);
  expect([run.code, other.requests.length]).toEqual([0, 1]);
  expect(JSON.stringify(other.requests[0].headers)).not.toContain(KEY);
});

test("keys and passwords are never printed", async () => {
  const project = scratch();
  project.put(
    USER,
    `proxy = "http://me:${KEY}@proxy.example"\n[providers.a]\napi_key = "${KEY}"\nheaders = { X-Auth = "${KEY}", X-Team = "blue" }`,
  );
  project.put(".env", `SNAFFLE_API_KEY=${KEY}`);
  const commands = ["config list", "config list --json", "config get providers", "config get proxy", "trust"];
  let printed = "";
  for (const command of [...commands, "config get api_key --json"])
    printed += (await project.snaffle(command.split(" "))).stdout;
  expect(printed).toContain('providers.a.headers.X-Team = "blue"');
  expect(printed).toContain("http://me:(hidden)@proxy.example");
  expect(printed + project.text("~/.snaffle/trust.json")).not.toContain(KEY);
});

test("a home that others can enter is closed to them", async () => {
  const project = scratch();
  mkdirSync(project.home);
  chmodSync(project.home, 0o755);
  await project.snaffle(["config", "list"]);
  expect(statSync(project.home).mode & 0o777).toBe(0o700);
});

test.for([
  [undefined, false, false],
  ['thinking = "low"\n[permissions]\ndeny = ["Bash(a)"]', true, false],
  ["compaction.keep_steps = 4", true, true],
])("a run with the settings %j loads only what they need", async ([text, parser, schema]) => {
  const project = scratch();
  if (text) project.put(USER, text);
  await project.play([], { args: ["--strict", "--max-turns", "3", "--timeout", "20m"] });
  // Each chunk that was loaded leaves its compiled code in the cache.
  const chunks = readdirSync(join(project.home, "cache/code"), { recursive: true }).filter((name) =>
    name.includes("/"),
  );
  const code = chunks.map((name) => project.text(join(dirname(BIN), basename(name).replace(/\.js\..*/, ".js")))).join();
  expect([code.includes("This is not valid TOML"), code.includes("How hard the model thinks")]).toEqual([
    parser,
    schema,
  ]);
});
