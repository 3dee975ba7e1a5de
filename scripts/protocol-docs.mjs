// Writes the reference in docs/protocol.md, and docs/protocol.schema.json, from the schemas.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { rolldown } from "rolldown";
import { writeOrCheck } from "./generated.mjs";

process.chdir(join(import.meta.dirname, ".."));
const MARKER = "<!-- The rest is generated: npm run docs -->";

async function load(...names) {
  const source = names
    .map((name) => `export * from ${JSON.stringify(join(process.cwd(), `src/protocol/${name}.ts`))};`)
    .join("");
  const entry = {
    name: "entry",
    resolveId: (id) => (id === "entry" ? id : null),
    load: (id) => (id === "entry" ? source : null),
  };
  const { output } = await (await rolldown({ input: "entry", plugins: [entry] })).generate({ format: "esm" });
  return import(`data:text/javascript,${encodeURIComponent(output[0].code)}`);
}

const protocol = await load("methods", "events", "content", "views", "questions");
const NAMED = [
  "SessionStatus",
  "SessionSummary",
  "DaemonStatus",
  "WorkspaceStatus",
  "CommandSummary",
  "CommandResult",
  "Attachment",
  "Part",
  "ReplyPart",
  "ToolSpec",
  "Usage",
  "Denial",
  "Check",
  "Question",
  "Answer",
  "View",
  "FileDiff",
  "Delta",
];
const nameOf = new Map(NAMED.map((name) => [JSON.stringify(protocol[name]), name]));

const fieldsOf = ({ properties, required = [] }) =>
  Object.entries(properties).map(([name, schema]) => [required.includes(name) ? name : `${name}?`, schema]);

function typeOf(schema) {
  const name = nameOf.get(JSON.stringify(schema));
  if (name) return name;
  if ("const" in schema) return JSON.stringify(schema.const);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.items) return `${typeOf(schema.items)}[]`;
  if (schema.properties)
    return `{ ${fieldsOf(schema)
      .map(([key, field]) => `${key}: ${typeOf(field)}`)
      .join(", ")} }`;
  return schema.type ?? "any";
}

const code = (text) => `\`${text.replaceAll("|", "\\|")}\``;
const sentence = (text) => (text ? `${text}.` : "");

function table(schema, without) {
  const rows = fieldsOf(schema).filter(([key]) => key !== without);
  const lines = rows.map(
    ([key, field]) =>
      `| ${code(key)} | ${code(typeOf(field))} | ${nameOf.has(JSON.stringify(field)) ? "" : (field.description ?? "")} |`,
  );
  return rows.length === 0 ? "" : ["| Field | Type | |", "|-|-|-|", ...lines].join("\n");
}

const variants = ({ anyOf }) =>
  anyOf.map((variant) => `- \`${typeOf(variant)}\` ${sentence(variant.description)}`.trimEnd()).join("\n");

const reference = [
  "## Methods",
  ...Object.entries(protocol.METHODS).flatMap(([name, { description, params, result }]) => [
    `### ${name}`,
    `${sentence(description)} Gives \`${typeOf(result)}\`.`,
    table(params),
  ]),
  "## Events",
  "Each also has `type`, `seq` (from 1, without gaps) and `at` (milliseconds since 1970).",
  ...protocol.EventBody.anyOf.flatMap((event) => [
    `### ${event.properties.type.const}`,
    sentence(event.description),
    table(event, "type"),
  ]),
  "## Types",
  ...NAMED.flatMap((name) => [
    `### ${name}`,
    sentence(protocol[name].description),
    protocol[name].anyOf ? variants(protocol[name]) : table(protocol[name]),
  ]),
];

const methodSchemas = Object.entries(protocol.METHODS).flatMap(([name, { description, params, result }]) => [
  [`${name}.params`, { description, ...params }],
  [`${name}.result`, result],
]);
const stamp = {
  type: "object",
  required: ["seq", "at"],
  properties: { seq: { type: "integer" }, at: { type: "integer" } },
};
const definitions = [
  ["Event", { allOf: [stamp, protocol.EventBody] }],
  ...NAMED.map((name) => [name, protocol[name]]),
  ...methodSchemas,
];
const withReferences = (root) =>
  JSON.stringify(root, (key, value) =>
    key && nameOf.has(JSON.stringify(value)) ? { $ref: `#/$defs/${nameOf.get(JSON.stringify(value))}` } : value,
  );
const schemaLines = definitions.map(([name, schema]) => `    "${name}": ${withReferences(schema)}`);

const files = {
  "docs/protocol.md": `${readFileSync("docs/protocol.md", "utf8").split(MARKER)[0]}${MARKER}\n\n${reference.filter(Boolean).join("\n\n")}\n`,
  "docs/protocol.schema.json": `{\n  "$schema": "https://json-schema.org/draft/2020-12/schema",\n  "title": "The snaffle protocol",\n  "$defs": {\n${schemaLines.join(",\n")}\n  }\n}\n`,
};
for (const [path, text] of Object.entries(files)) writeOrCheck(path, text);
