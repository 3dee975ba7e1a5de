import { expect, test } from "vitest";
import { bash, createProject } from "../support/project.ts";
import { JSON_OUT } from "./support.ts";

const SCHEMA = {
  $schema: "http://json-schema.org/draft-07/schema#",
  type: "object",
  properties: { bugs: { $ref: "#/definitions/count" } },
  required: ["bugs"],
  definitions: { count: { type: "integer", minimum: 0 } },
};

function play(steps, schema = `\uFEFF${JSON.stringify(SCHEMA)}`, args = []) {
  const project = createProject();
  if (schema !== null) project.put("schema.json", schema);
  return project.play(steps, { args: ["--json-schema", "schema.json", ...args] });
}

test.for(['{"bugs": 2}', 'Here it is:\n```json\n{"bugs": 2}\n```\nAnything else?', 'The answer is {"bugs": 2}.'])(
  "stdout is the JSON in %j",
  async (answer) => {
    const run = await play([bash("true"), answer]);
    expect([run.code, run.stdout]).toEqual([0, '{"bugs": 2}\n']);
    expect(run.requests[0].text).toContain(JSON.stringify(SCHEMA));
  },
);

test("an answer that does not fit goes back with the reason", async () => {
  const run = await play(["Two.", '{"bugs": "two"}', '{"bugs": 2}'], undefined, JSON_OUT);
  expect(run.requests.slice(1).map(({ blocks }) => blocks.at(-1).text)).toEqual([
    expect.stringContaining("not JSON"),
    expect.stringContaining("bugs must be integer"),
  ]);
  expect(run.record()).toMatchObject({ outcome: "done", result: '{"bugs": 2}', structured_output: { bugs: 2 } });
});

test("an answer that never fits is an error, with nothing on stdout", async () => {
  const run = await play(Array(20).fill("{}"));
  expect([run.code, run.stdout, run.requests.length]).toEqual([1, "", 4]);
  expect(run.stderr).toContain("bugs is missing");
});

test.for([
  [null, "not a file"],
  ["{type: object}", "not valid JSON"],
  ['{"bugs": 2}', "checks nothing"],
  ["null", "checks nothing"],
  ['{"type": "objekt"}', "not a valid schema"],
  ['{"type": "object", "properties": {"a": "string"}}', "not a valid schema"],
  ['{"type": "string", "pattern": "("}', "not a valid schema"],
  ['{"$ref": "#/$defs/gone"}', "refers to #/$defs/gone"],
  ['{"$ref": "other.json"}', "refers to other.json"],
])("the schema %s is a usage error before any request", async ([schema, why]) => {
  const run = await play([], schema);
  expect([run.code, run.requests, run.stderr]).toEqual([2, [], expect.stringContaining(why)]);
});
