import { lstatSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { parse, stringify } from "smol-toml";
import { expect, test } from "vitest";
import { keyName } from "../../src/config/layers.ts";
import { editToml, tomlValue } from "../../src/config/toml-edit.ts";
import { createProject } from "../support/project.ts";

const USER = "~/.snaffle/config.toml";

function withConfig(text?) {
  const project = createProject({ git: false });
  if (text !== undefined) project.put(USER, text);
  return { ...project, config: (...args) => project.snaffle(["config", ...args], { env: { TOKEN: "resolved-4f9c" } }) };
}

test("set and unset keep comments, references and line ends", async () => {
  const lines = (...all) => `${all.join("\r\n")}\r\n`;
  const reference = 'api_key = { secretRef = "env:TOKEN" } # from the vault';
  const project = withConfig(lines("# Mine", 'thinking="low"  # cheap', "bare = true", "", "[providers.a]", reference));
  await project.config("set", "thinking", "high");
  await project.config("set", "retries", "2");
  await project.config("set", "providers.a.wire", "chat");
  await project.config("set", "undo.enabled", "false");
  await project.config("unset", "bare");
  expect(project.text(USER)).toBe(
    lines(
      "# Mine",
      'thinking="high"  # cheap',
      "retries = 2",
      "",
      "[providers.a]",
      reference,
      'wire = "chat"',
      "",
      "[undo]",
      "enabled = false",
    ),
  );
});

test("a variable in braces is saved back as it was written, and never as its value", async () => {
  const project = withConfig('providers.a.api_key = "${TOKEN}"\n');
  expect((await project.config("set", "retries", "2")).code).toBe(0);
  expect(parse(project.text(USER))).toEqual({ providers: { a: { api_key: "${TOKEN}" } }, retries: 2 });
});

test("the key decides how a value is read", async () => {
  const project = withConfig();
  const given = {
    verify: "true",
    bare: "true",
    theme: '"1" \\ \n',
    max_budget_usd: "2.50",
    fallback: '["a/b", "c/d"]',
    api_key: "env:TOKEN",
    "providers.a.api_key": '{ secretRef = "secret:a", prefix = "x " }',
  };
  await Promise.all(Object.entries(given).map(([key, text]) => project.config("set", key, text)));
  expect(parse(project.text(USER))).toEqual({
    ...given,
    bare: true,
    max_budget_usd: 2.5,
    fallback: ["a/b", "c/d"],
    api_key: { secretRef: "env:TOKEN" },
    "providers.a.api_key": undefined,
    providers: { a: { api_key: { secretRef: "secret:a", prefix: "x " } } },
  });
  expect([statSync(project.home).mode & 0o777, statSync(project.path(USER)).mode & 0o777]).toEqual([0o700, 0o600]);
});

test.for([
  [["set", "modle", "a/b"], "Did you mean model?"],
  [["unset", "modle"], "Did you mean model?"],
  [["set", "retries", "many"], "retries must be a whole number"],
  [["set", "permissions.deny", "Bash(rm:*)"], "must be a list"],
  [["set", "api_key", "{ secretRef = env:A }"], "api_key must be text, or"],
  [["set", "verify", "npm", "test"], "Put quotes around"],
  [["set", "a b", "1"], "is not a key"],
  [["set", "api_key", "sk-live-4f9c2b7e", "--project"], "snaffle secret set"],
])("config %j is refused and changes nothing", async ([args, message]) => {
  const project = withConfig("# Mine\n");
  const run = await project.config(...args);
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining(message)]);
  expect([project.text(USER), project.has(".snaffle")]).toEqual(["# Mine\n", false]);
});

test("a new model does not take another provider's key with it", async () => {
  const project = withConfig('model = "openai/a"\napi_key = { secretRef = "env:TOKEN" }\n');
  expect((await project.config("set", "model", "groq/b")).stderr).toContain("[providers.openai]");
  await project.config("set", "model", "openai/c");
  expect(parse(project.text(USER)).model).toBe("openai/c");
});

test("eight processes saving at once lose nothing", async () => {
  const project = withConfig("# Mine\n");
  const names = [..."abcdefgh"];
  const runs = await Promise.all(names.map((name) => project.config("set", `providers.${name}.wire`, "chat")));
  expect(runs.map(({ code, stderr }) => [code, stderr])).toEqual(names.map(() => [0, ""]));
  expect(Object.keys(parse(project.text(USER)).providers).sort()).toEqual(names);
});

test("a linked file stays a link", async () => {
  const project = withConfig();
  project.put("~/dotfiles/snaffle.toml", "bare = true\n");
  mkdirSync(project.home);
  symlinkSync("../dotfiles/snaffle.toml", project.path(USER));
  await project.config("set", "retries", "1");
  expect(lstatSync(project.path(USER)).isSymbolicLink()).toBe(true);
  expect(project.text("~/dotfiles/snaffle.toml")).toBe("bare = true\nretries = 1\n");
});

test("a broken file can be changed, and mended", async () => {
  const project = withConfig("model = openai/gpt $& # oops\nverfy = 'make'\n");
  const run = await project.config("set", "retries", "1");
  expect([run.code, run.stderr]).toEqual([0, expect.stringMatching(/^Still to mend: .*:1: /)]);
  expect(project.text(USER)).toBe("model = openai/gpt $& # oops\nverfy = 'make'\nretries = 1\n");
  await project.config("set", "model", "openai/gpt");
  expect((await project.config("unset", "verfy")).stderr).toBe("");
  expect(project.text(USER)).toBe('model = "openai/gpt"\nretries = 1\n');
});

test.for([
  "[undo\nenabled = true\n",
  'fallback = ["a",\nbare = true\n',
  'verify = """\nmake\n',
  "bare = true\nbare = false\n",
])("a file whose shape is in doubt is left alone: %j", async (text) => {
  const project = withConfig(text);
  const run = await project.config("set", "retries", "1");
  expect([run.code, run.stderr]).toEqual([2, expect.stringMatching(/config\.toml:\d: This is not valid TOML/)]);
  expect(project.text(USER)).toBe(text);
});

test("set says when its value will not hold", async () => {
  const project = withConfig();
  const beaten = await project.snaffle(["config", "set", "model", "a/b"], { env: { SNAFFLE_MODEL: "c/d" } });
  expect(beaten.stderr).toBe("SNAFFLE_MODEL sets model too, and wins.\n");
  expect((await project.config("set", "verify", "make", "--project")).stderr).toContain("snaffle trust");
  expect(project.text(".snaffle/config.toml")).toBe('verify = "make"\n');
});

const name = fc.constantFrom("a", "b", "c.d");
const leaf = fc.oneof(
  fc.integer(),
  fc.string({ unit: "binary", maxLength: 4 }),
  fc.array(fc.boolean(), { maxLength: 2 }),
);
const tree = (depth) =>
  fc.dictionary(name, depth === 0 ? leaf : fc.oneof(leaf, tree(depth - 1), tree(depth - 1)), { noNullPrototype: true });
const isTable = (value) => typeof value === "object" && !Array.isArray(value);
const leaves = (value, path = []) =>
  isTable(value) ? Object.entries(value).flatMap(([key, each]) => leaves(each, [...path, key])) : [[path, value]];
const dotted = (pairs) => pairs.map(([path, value]) => `${keyName(path)} = ${tomlValue(value)}`);
const LAYOUTS = [
  (values) => stringify(values),
  (values) => dotted(leaves(values)).join("\n"),
  (values) => dotted(Object.entries(values).map(([key, value]) => [[key], value])).join(" # note\r\n"),
];

test("in any layout, an edit changes its key and no other", () => {
  const path = fc.array(name, { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(
      tree(2),
      fc.constantFrom(...LAYOUTS),
      path,
      fc.option(leaf, { nil: undefined }),
      (values, layout, keys, value) => {
        const edited = editToml(`# top\n\n${layout(values)}\n# end`, keys, value);
        const replaced = ([each]) =>
          keys.every((key, index) => each[index] === key) ||
          (value !== undefined && each.every((key, index) => keys[index] === key));
        const expected = [
          ...leaves(values).filter((pair) => !replaced(pair)),
          ...(value === undefined ? [] : [[keys, value]]),
        ];
        expect(dotted(leaves(parse(edited))).sort()).toEqual(dotted(expected).sort());
        expect(edited).toMatch(/^# top\n[^]*# end/);
      },
    ),
    { numRuns: 1500 },
  );
});
