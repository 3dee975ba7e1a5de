import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withWrittenCalls } from "../../src/engine/written/index.ts";
import { parseLiteral } from "../../src/engine/written/literal.ts";
import { withoutCircling } from "../../src/features/lean/rambling.ts";
import { meantArguments, meantTool } from "../../src/features/lean/slips.ts";
import { bash, call, createProject, read } from "../support/project.ts";

const JSON_CALL = '{"name": "bash", "arguments": {"command": "ls -a"}}';
const TAGGED = `<tool_call>\n${JSON_CALL}\n</tool_call>`;
const said = (text) => ({ role: "user", source: "user", parts: [{ type: "text", text }] });
const callsIn = (text, messages = [said("Do the task.")], facts = {}) =>
  withWrittenCalls(
    [{ type: "text", text }],
    { system: "", tools: [{ name: "bash" }], messages } as never,
    facts as never,
  ).flatMap((part) => (part.type === "call" ? [[part.name, JSON.parse(part.args)]] : []));

test.for([
  TAGGED,
  `I will list the files.\n\n${TAGGED}\n`,
  `Let me look at example.py.<tool_call>${JSON_CALL}`,
  JSON_CALL,
  `\`\`\`json\n${JSON_CALL}\n\`\`\``,
  `<tool_call>[${JSON_CALL}]</tool_call>`,
  "<tool_call>{'name': 'bash', 'arguments': {'command': 'ls -a',}}</tool_call>",
  '{"type": "function", "function": {"name": "bash", "arguments": "{\\"command\\": \\"ls -a\\"}"}}',
  '<|python_tag|>{"name": "bash", "parameters": {"command": "ls -a"}}<|eom_id|>',
  '<function=bash>{"command": "ls -a"}</function>',
  "<tool_call>\n<function=bash>\n<parameter=command>\nls -a\n</parameter>\n</function>\n</tool_call>",
  "<tool_call>bash\n<arg_key>command</arg_key>\n<arg_value>ls -a</arg_value>\n</tool_call>",
  '<minimax:tool_call><invoke name="bash"><parameter name="command">ls -a</parameter></invoke></minimax:tool_call>',
  `[TOOL_CALLS][${JSON_CALL}]`,
  '[TOOL_CALLS]bash[ARGS]{"command": "ls -a"}',
  '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>bash\n```json\n{"command": "ls -a"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>',
  '<|tool_calls_section_begin|><|tool_call_begin|>functions.bash:0<|tool_call_argument_begin|>{"command": "ls -a"}<|tool_call_end|><|tool_calls_section_end|>',
  '<|channel|>commentary to=functions.bash <|constrain|>json<|message|>{"command": "ls -a"}<|call|>',
  '[bash(command="ls -a")]',
  "<|tool_call_start|>[bash(command='ls -a')]<|tool_call_end|>",
])("a call is read from %j", (text) => {
  expect(callsIn(text)).toEqual([["bash", { command: "ls -a" }]]);
});

test.for([
  `For example:\n\n${TAGGED}`,
  `I could run this, but will not:\n${TAGGED}`,
  `That removes your work. Shall I go ahead?\n\n${TAGGED}`,
  `If you agree, I can run:\n${TAGGED}`,
  `I won’t run this one:\n${TAGGED}`,
  `The parser broke on <tool_call>${JSON_CALL}</tool_call>`,
  "<function=bash>\n<parameter=command>\nrm a\n<parameter=cwd>\nsub\n</parameter>\n</function>",
  "<tool_call>bash<arg_key>command</arg_key><arg_value>rm a<arg_key>cwd</arg_key><arg_value>sub</arg_value></tool_call>",
  `The file says:\n${TAGGED}`,
  `Here:\n\`\`\`xml\n${TAGGED}\n\`\`\``,
  `\`\`\`\n${TAGGED}\n\`\`\``,
  `Write \`<tool_call>${JSON_CALL}</tool_call>\``,
  `> <tool_call>${JSON_CALL}</tool_call>`,
  `Thus:\n\n    <tool_call>${JSON_CALL}</tool_call>`,
  `${TAGGED}\nThat is how a call is written.`,
  `Next:\n\`\`\`json\n${JSON_CALL}\n\`\`\``,
  '{"name": "left-pad", "arguments": {}}',
  '{"name": "bash", "description": "Runs", "parameters": {"type": "object"}}',
  '{"name": "bash"}',
  '<tool_call>{"name": "bash", "arguments": {"command": "rm -r build/a"</tool_call>',
  '<tool_call>{"name": "bash", "arguments": {"command": "dir C:\\new\\dir"}}</tool_call>',
  'print(end="")',
])("no call is read from %j", (text) => {
  expect(callsIn(text)).toEqual([]);
});

test("a call that was asked for as text, or that a file holds, is not run", () => {
  expect(callsIn(TAGGED, [said("Show me a tool call that lists files.")])).toEqual([]);
  const text = JSON.stringify(JSON.parse(JSON_CALL), null, 2).replace(/^/gm, "7\t");
  const file = { role: "results", results: [{ parts: [{ type: "text", text }] }] };
  expect(callsIn(TAGGED, [said("What is in the file?"), file])).toEqual([]);
  expect(callsIn(TAGGED, [said("Use bash to run the command `ls -a`.")])).toHaveLength(1);
});

test.for([
  ['export default { name: "bash", args: { command: "ls -a" } };', TAGGED],
  ['bash(\n  command = "ls -a",\n)', TAGGED],
  [
    '<tool_call>{"name": "wipe", "arguments": {}}</tool_call>',
    '<tool_call>{"name": "wipe", "arguments": {}}</tool_call>',
  ],
])("a call that repeats the file %j is not run", ([text, reply]) => {
  const file = { role: "results", results: [{ parts: [{ type: "text", text }] }] };
  expect(callsIn(reply)).toHaveLength(1);
  expect(callsIn(reply, [said("What is in the file?"), file])).toEqual([]);
});

test("bare JSON from a paid model is its answer, and so is a call that the user said not to run", () => {
  const paid = { price: { input: 3, output: 15 } };
  expect(callsIn(JSON_CALL, undefined, paid)).toEqual([]);
  expect(callsIn(TAGGED, undefined, paid)).toHaveLength(1);
  expect(callsIn(TAGGED, [said("How do I list files? Don’t actually run that.")])).toEqual([]);
});

test("another party's tool is never guessed at, and a folder under another name is not dropped", () => {
  const tools = ["mcp__disk__delete_files", "drop_tables"].map((name) => ({ name })) as never[];
  expect(["mcp_disk_delete_file", "drop_table"].map((name) => meantTool(name, tools))).toEqual([undefined, undefined]);
  const shell = { name: "bash", input: { properties: { command: {}, cwd: {} } } } as never;
  expect(meantArguments({ command: "rm a", working_dir: "sub" }, shell)).toEqual({ command: "rm a", cwd: "sub" });
});

test("any JSON reads as itself, and any text survives as an argument", () => {
  const same = fc.property(fc.json(), (json) => void expect(parseLiteral(json)).toEqual(JSON.parse(json)));
  fc.assert(same, { seed: 1 });
  const pieces = fc.array(fc.oneof(fc.string(), fc.constantFrom("</tool_call>", "<tool_call>", "```", "\n", "}")));
  const survives = fc.property(pieces, fc.boolean(), (list, tagged) => {
    const json = JSON.stringify({ name: "bash", arguments: { command: `x${list.join("")}` } });
    expect(callsIn(tagged ? `<tool_call>${json}</tool_call>` : json)).toEqual([["bash", JSON.parse(json).arguments]]);
  });
  fc.assert(survives, { seed: 1 });
});

test("written calls run, go back as real calls, and pass the gate", async () => {
  const project = createProject();
  const tagged = (name, args) => `<tool_call>${JSON.stringify({ name, arguments: args })}</tool_call>`;
  const steps = [
    `On it.\n${tagged("write", { file_path: "a.txt", content: "A" })}\n${tagged("Bash", { cmd: "cat a.txt" })}`,
    tagged("write_file", { path: "b.txt", content: "B" }),
  ];
  const run = await project.play(steps, { wire: "chat", args: ["--disallowedTools", "Edit(b.txt)"] });
  expect(project.text("a.txt")).toBe("A");
  const results = run.requests[2].blocks.filter(({ kind }) => kind === "result");
  expect(results[1].text).toContain("A");
  expect(run.requests[1].text).not.toContain("<tool_call>");
  expect(results[2].text).toContain("Refused");
  expect(project.has("b.txt")).toBe(false);
});

test("slips with one reading are forgiven, and others go back as errors", async () => {
  const project = createProject();
  project.put("a.txt", "one\n");
  const run = await project.play(
    [
      call("functions.raed", { filePath: "a.txt" }),
      call("str_replace", { arguments: { path: "a.txt", old_str: "one", new_str: "two", replace_all: "True" } }),
      call("bash", "{'comand': 'echo a\necho b',}"),
      call("cash", { command: "touch no" }),
      call("write", { path: "no", filename: "other", content: "" }),
      call("bash", '{"command": "touch no'),
    ],
    { wire: "chat" },
  );
  expect(project.text("a.txt")).toBe("two\n");
  expect(run.result(2).text).toContain("a\nb");
  expect(run.result(3).text).toContain('no tool called "cash"');
  expect(run.result(4).text).toContain("file_path is missing");
  expect(run.result(5).text).toContain("not valid JSON");
  expect(project.has("no")).toBe(false);
});

test("another name does not reach a tool that the user has turned off", async () => {
  const project = createProject();
  const steps = [call("shell", { command: "touch no" }), call("Bash", { command: "touch no" })];
  await project.play(steps, { window: 8192, args: ["--disallowedTools", "Bash"] });
  expect(project.has("no")).toBe(false);
});

test("the window chooses the tools and the prompt, and the setting overrules it", async () => {
  const project = createProject();
  const first = async (window) => (await project.play([], { window })).requests[0];
  const [tiny, small, large] = [await first(8192), await first(32_768), await first(65_536)];
  expect(tiny.tools).toEqual(["read", "write", "edit", "bash", "grep"]);
  expect(tiny.text).not.toContain("Skills.");
  expect(tiny.text.length).toBeLessThan(large.text.length / 3);
  expect(small.tools).toContain("skill");
  expect(small.tools).not.toContain("delegate");
  expect(large.tools).toContain("delegate");
  project.put("~/.snaffle/config.toml", "lean = false\n");
  expect((await first(8192)).tools).toEqual(large.tools);
});

test("tools and arguments that are off the list still work", async () => {
  const project = createProject();
  project.put("sub/a.txt", "one\n");
  const steps = [call("find", { pattern: "*.txt" }), bash("ls", { cwd: "sub" }), read("sub/a.txt")];
  const run = await project.play(steps, { window: 8192 });
  expect(run.result(0).text).toContain("sub/a.txt");
  expect(run.result(1).text).toContain("a.txt");
});

test("a small model is asked once about a call that could be an example", async () => {
  const unsure = `Next:\n\`\`\`json\n${JSON_CALL}\n\`\`\``;
  const run = await createProject().play([unsure, unsure], { window: 8192 });
  expect(run.requests).toHaveLength(2);
  expect(run.requests[1].text).toContain("Nothing was run");
  expect(run.stdout).toContain("ls -a");
});

test("a small model is shown the short files that the user names, and a result said back is no answer", async () => {
  const project = createProject();
  project.put("src/a.js", "short one");
  project.put("long.js", "long one ".repeat(500));
  project.put("app/.env", "hidden one");
  project.put("../outside.js", "outer one");
  const prompt = "Fix `src/a.js`. See long.js, app/.env, ../outside.js and missing.js.";
  const small = await project.play(["<tool_response>\nNo matches.", "Fixed."], { prompt, window: 8192 });
  expect(small.requests[0].text.match(/\w+ one\b(?! tool)/g)).toEqual(["short one"]);
  expect([small.code, small.stdout]).toEqual([0, "Fixed.\n"]);
  expect((await project.play([], { prompt })).requests[0].text).not.toContain("short one");
});

test("a name in the prompt that leads nowhere, or to a secret, is just a word", async () => {
  const project = createProject();
  project.put("a.txt", "one\n");
  project.put(".env.local", "COLOUR=vermilion\n");
  symlinkSync("loop.txt", project.path("loop.txt"));
  const run = await project.play([], { window: 8192, prompt: "See a.txt/b.md, loop.txt and .env.local." });
  expect([run.code, run.stdout]).toEqual([0, "Done.\n"]);
  expect(run.requests[0].text).not.toContain("vermilion");
});

const UNPRICED = { env: { SNAFFLE_MODEL: "anthropic/unpriced" } };
const CIRCLE = `Here is the plan. ${"I will now look at the file again. ".repeat(200)}`;

test.for([
  ["goes round in a circle", { text: CIRCLE }],
  ["thinks in a circle", { thinking: CIRCLE, text: "Too late." }],
  ["copies a result back", { text: `<tool_response>\n${Array.from({ length: 1500 }, (_, n) => n).join(" ")}` }],
])("a small model that %s is stopped and sent back to work", async ([, reply]) => {
  const run = await createProject().play([{ ...reply, paceMs: 5 }, "Fixed."], { ...UNPRICED, window: 8192 });
  expect([run.code, run.stdout]).toEqual([0, "Fixed.\n"]);
  expect(run.requests[1].text).toContain("Your reply was stopped");
  expect(run.requests[1].text).not.toMatch(/(again\. I will.*){20}|1499/);
});

test("a model that cannot stop circling fails the turn, and a large one is left alone", async () => {
  const circling = { text: CIRCLE.slice(0, 5000), paceMs: 5 };
  const small = await createProject().play(Array(4).fill(circling), { ...UNPRICED, window: 8192 });
  expect(small.code).toBe(1);
  expect(small.stderr).toContain("kept repeating itself");
  expect((await createProject().play([circling], UNPRICED)).stdout.trim()).toBe(circling.text.trim());
});

test("a circle of any length is found, and lines that differ are none", () => {
  const words = fc.string({ minLength: 1, maxLength: 150, size: "max" });
  fc.assert(
    fc.property(words, words, (opening, lap) => {
      const kept = withoutCircling(opening + lap.repeat(Math.ceil(1500 / lap.length)));
      expect(kept.startsWith(opening + lap)).toBe(true);
      expect(withoutCircling(Array.from({ length: 40 }, (_, n) => `${lap} ${n}`).join("\n"))).toBeUndefined();
    }),
    { seed: 1 },
  );
});

test("a tiny window is told once which files there are, and of many files only the top folder", async () => {
  const project = createProject();
  expect((await project.play([], { window: 8192 })).requests[0].text).not.toContain("The workspace holds");
  project.put("src/deep/buffer.c", "");
  project.put(".env", "");
  const few = await project.play([bash("true")], { window: 8192 });
  expect(few.requests[1].text.match(/buffer\.c|\.env/g)).toEqual(["buffer.c"]);
  expect((await project.play([], { window: 32_768 })).requests[0].text).not.toContain("buffer.c");

  for (let n = 0; n < 50; n++) project.put(`src/deep/${n}.c`, "");
  const [, many] = (await project.play([], { window: 8192 })).requests[0].text.split("The workspace holds:");
  expect(many).toContain("src/");
  expect(many).not.toContain("deep");
});

test("a small model is shown the argument that a failed edit tells it to set", async () => {
  const project = createProject();
  project.put("a.txt", "calc calc\n");
  const edit = call("edit", { file_path: "a.txt", old_string: "calc", new_string: "total" });
  const run = await project.play([edit], { window: 8192 });
  const [, remedy] = /set (\w+)/.exec(run.result(0).text);
  expect(run.requests[0].body.tools.find(({ name }) => name === "edit").input_schema.properties).toHaveProperty(remedy);
});
