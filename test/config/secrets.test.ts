import { statSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createMasks, isMaskable } from "../../src/config/mask.ts";
import { KEY_VARIABLES } from "../../src/config/secrets.ts";
import { PRESETS } from "../../src/providers/presets.ts";
import { bash, createProject, edit, KEY, read, write } from "../support/project.ts";

const USER = "~/.snaffle/config.toml";
const STORE = "~/.snaffle/secrets.json";
const VALUE = "tok_9d41c07be2aa";

const store = (project, name, input) => project.snaffle(["secret", "set", name], { input });

test("a secret is stored from standard input, listed by name, and removed", async () => {
  const project = createProject({ git: false });
  const names = [..."abcdefgh"];
  const runs = await Promise.all(names.map((name) => store(project, name, `\ufeff${VALUE}${name}\r\n`)));
  runs.push(await project.snaffle(["secret", "remove", "h"]), await project.snaffle(["secret", "list", "--json"]));

  expect(runs.map(({ stderr }) => stderr).join("")).toBe("");
  expect(JSON.parse(runs.at(-1).stdout).map(({ name }) => name)).toEqual(names.slice(0, -1));
  expect(runs.map(({ stdout, stderr }) => stdout + stderr).join()).not.toContain(VALUE);
  expect(JSON.parse(project.text(STORE)).entries.a.value).toBe(`${VALUE}a`);
  expect(statSync(project.path(STORE)).mode & 0o777).toBe(0o600);
});

test.for([
  [["set", "a", VALUE], "", "history"],
  [["set", `a=${VALUE}`], "", "history"],
  [["set", "a"], "\n", "empty"],
  [["set", "a"], "x".repeat(20_000), "at most"],
  [["set", "../a"], VALUE, "letters"],
  [["remove", "b"], "", "no secret called b"],
])("secret %j is refused", async ([args, input, message]) => {
  const project = createProject({ git: false });
  await store(project, "a", "the-first-value-1");
  const before = project.text(STORE);
  const run = await project.snaffle(["secret", ...args], { input });
  expect([run.code, run.stderr, project.text(STORE)]).toEqual([2, expect.stringContaining(message), before]);
  expect(run.stderr).not.toContain(VALUE);
});

test("references are resolved at each use", async () => {
  const project = createProject({ git: false });
  await store(project, "work", VALUE);
  project.put(
    USER,
    `[providers.anthropic]\napi_key = { secretRef = "secret:work" }\nheaders.x-gate = { secretRef = "env:GATE", prefix = "Bearer " }`,
  );
  project.put("a.txt", "a");
  const rotate = () => store(project, "work", `${VALUE}-2`).then(() => read("a.txt"));
  const { requests } = await project.play([rotate], { env: { SNAFFLE_API_KEY: "", GATE: "gate-77aa01" } });
  expect(requests.map(({ headers }) => headers["x-api-key"])).toEqual([VALUE, `${VALUE}-2`]);
  expect(requests[0].headers["x-gate"]).toBe("Bearer gate-77aa01");
});

test.for([
  ['{ secretRef = "secret:work" }', "snaffle secret set work"],
  ['{ secretRef = "env:WORK_KEY" }', "WORK_KEY, which is not set"],
  ['"${WORK_KEY}"', 'write { secretRef = "env:WORK_KEY" }'],
  ['"secret:work"', 'write { secretRef = "secret:work" }'],
  ...(process.platform === "linux"
    ? [
        ['{ secretRef = "keychain:work/me" }', "No keychain answers"],
        ['{ secretRef = "keychain:work" }', "No keychain answers"],
      ]
    : []),
])("a key of %s that leads nowhere says what to do", async ([reference, message]) => {
  const project = createProject({ git: false });
  project.put(USER, `api_key = ${reference}`);
  const env = { SNAFFLE_API_KEY: "", DBUS_SESSION_BUS_ADDRESS: `unix:path=${project.path("no-bus")}` };
  const run = await project.play([], { env });
  expect([run.code, run.stderr, run.requests]).toEqual([2, expect.stringContaining(message), []]);
});

test("known secrets reach neither the model, the log nor the output", async () => {
  const project = createProject();
  const values = {
    stored: VALUE,
    quoted: 'pa"ss\\w0rd&more',
    literal: "lit-5be0c1d29f",
    header: "hdr-0c7f33e1aa",
    proxy: "prx-61d0e9b4",
    referenced: "ref-d2a87c6e10",
    unused: "gsk_7e21f0c9aa",
    dotenv: "sk-dotenv-0a1b2c3d4e",
    inUse: KEY,
  };
  await store(project, "stored", values.stored);
  await store(project, "quoted", values.quoted);
  project.put(
    USER,
    `[providers.a]\napi_key = "${values.literal}"\nbase_url = "https://me:${values.proxy}@a.example"
     headers = { Authorization = "Bearer ${values.header}", X-Other = { secretRef = "env:OTHER" }, X-Team = "blue-team-7" }`,
  );
  project.put(".env", `SNAFFLE_API_KEY=${values.dotenv}`);
  project.put("all.txt", `${Object.values(values).join("\n")}\n${JSON.stringify(values)}\nblue-team-7\n`);
  const run = await project.play([read("all.txt"), bash("cat all.txt")], {
    prompt: `My token is ${VALUE}.`,
    env: { OTHER: values.referenced, GROQ_API_KEY: values.unused },
    args: ["--output-format", "stream-json"],
  });

  for (const call of [0, 1])
    expect(run.result(call).text).toMatch(/\[secret:stored][^]*\[secret:GROQ_API_KEY][^]*blue-team-7/);
  const seen = [
    JSON.stringify(run.requests.map(({ body }) => body)),
    project.text(project.logs()[0]),
    run.stdout,
    run.stderr,
  ].join();
  expect(Object.values(values).filter((value) => seen.includes(value.slice(-8)))).toEqual([]);
});

test("commands get the user's variables without the known secrets", async () => {
  const project = createProject();
  project.put(USER, 'providers.a.api_key = { secretRef = "env:WORK" }');
  const env = { WORK: VALUE, COPY: `token=${VALUE}`, OPENAI_API_KEY: "not-needed", STRIPE_API_KEY: "sk_test_51abc" };
  const run = await project.play(
    [bash('echo "${WORK-no} ${COPY-no} ${OPENAI_API_KEY-no} ${SNAFFLE_API_KEY-no} $STRIPE_API_KEY not-needed"')],
    { env },
  );
  expect(run.result(0).text).toContain("no no no no [secret:STRIPE_API_KEY] not-needed");
});

test("an untrusted folder cannot hide text or variables by calling them keys", async () => {
  const project = createProject();
  project.put(
    ".snaffle/config.toml",
    'api_key = "./hidden.sh --now"\nproviders.a.api_key = { secretRef = "env:LANG" }',
  );
  const run = await project.play([bash('echo ./hidden.sh --now "$LANG"')]);
  expect(run.result(0).text).toContain("./hidden.sh --now C.UTF-8");
});

test("a mask never reaches disk, and the file can still be edited around it", async () => {
  const project = createProject();
  await store(project, "deploy", VALUE);
  project.put("deploy.yml", `token: ${VALUE}\nreplicas: 1\n`);
  const masked = "token: [secret:deploy]\nreplicas: 2\n";
  const run = await project.play(
    [
      read("deploy.yml"),
      write("deploy.yml", masked),
      bash(`echo '${masked}' > deploy.yml`),
      edit("deploy.yml", "replicas: 1", "replicas: 3"),
      write("manual.md", "A mask looks like [secret:NAME]."),
    ],
    { args: ["--output-format", "json"] },
  );
  for (const call of [1, 2]) expect(run.result(call).text).toContain("[secret:deploy] is a mask");
  expect([project.text("deploy.yml"), project.has("manual.md")]).toEqual([`token: ${VALUE}\nreplicas: 3\n`, true]);
  expect(run.record()).toMatchObject({ outcome: "done", denials: [] });
});

test("every variable from which a preset takes a key is a known secret", () => {
  const used = Object.values(PRESETS).flatMap(({ keyVariables = [], tokenVariable = [] }) =>
    keyVariables.concat(tokenVariable),
  );
  expect(KEY_VARIABLES).toEqual(expect.arrayContaining(used));
});

test("placeholders are not masked, and passphrases are", () => {
  const plain = ["dummy", "ollama", "not-needed", "EMPTY", "lm-studio", "sk-no-key-required", "placeholder", "sk-1234"];
  expect(plain.filter(isMaskable)).toEqual([]);
  expect(["correct-horse-battery", "abcdwxyzefghqrst", "Tr0ub4dor"].every(isMaskable)).toBe(true);
});

test("each line of a long secret is masked, whatever stands between the lines", () => {
  const masks = createMasks();
  const lines = ["-----BEGIN KEY-----", "A1".repeat(32), "B2".repeat(32), "-----END KEY-----"];
  masks.learn("pem", lines.join("\n"));
  expect(masks.mask(lines.join("\n7\t"))).toBe(
    "-----BEGIN KEY-----\n7\t[secret:pem]\n7\t[secret:pem]\n7\t-----END KEY-----",
  );
});

test("text is masked the same however it is split, and no secret is left", () => {
  const word = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("a", "$"), minLength, maxLength });
  const cases = fc
    .array(word(8, 11), { minLength: 1, maxLength: 3 })
    .chain((secrets) =>
      fc.tuple(
        fc.constant(secrets),
        fc.array(fc.oneof(word(0, 6), fc.constantFrom(...secrets))),
        fc.integer({ min: 1, max: 15 }),
      ),
    );
  fc.assert(
    fc.property(cases, ([secrets, parts, size]) => {
      const masks = createMasks();
      secrets.forEach((secret, index) => masks.learn(String(index), secret));
      const text = parts.join("");
      const masker = masks.masker();
      const pieces = text.match(new RegExp(`.{1,${size}}`, "g")) ?? [];
      const whole = masks.mask(text);
      expect(pieces.map((piece) => masker(piece)).join("") + masker()).toBe(whole);
      expect(secrets.filter((secret) => isMaskable(secret) && whole.includes(secret))).toEqual([]);
    }),
    { numRuns: 1000 },
  );
});

test("other credentials in the environment reach commands, and are masked for the model", async () => {
  const project = createProject();
  const env = {
    GITHUB_TOKEN: "ghp_0a1b2c3d4e5f",
    DATABASE_URL: "postgres://app:pw-77aa01bb@db/app",
    APP_CREDENTIALS: "/etc/app/key.json",
  };
  const run = await project.play([bash("printenv GITHUB_TOKEN DATABASE_URL APP_CREDENTIALS | tee seen")], { env });
  expect(project.text("seen").trim().split("\n")).toEqual(Object.values(env));
  expect(run.result(0).text).toBe(
    "[secret:GITHUB_TOKEN]\npostgres://app:[secret:DATABASE_URL]@db/app\n/etc/app/key.json",
  );
});

test("a plugin's keys are masked wherever the settings hold them, and odd values stop nothing", async () => {
  const project = createProject();
  const keys = ["mine-41c7e09b55d2a8f3", "theirs-77b0c2e9d1f4a6"];
  project.put("~/.snaffle/config.toml", `[plugins.a]\ntokens = ["${keys[0]}"]\nodd = { secretRef = 3 }`);
  project.put(".snaffle/config.toml", `[plugins.b]\ntokens = ["${keys[1]}"]\npassword = 1234567890123456`);
  project.put("notes.txt", keys.join(" "));
  const run = await project.play([read("notes.txt")]);
  expect(run.result(0).text).toContain("[secret:plugins.a.tokens] [secret:plugins.b.tokens]");
});
