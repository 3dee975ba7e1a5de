// Asks a server what it offers, and keeps what the model can be shown.
import type { Client, Tool } from "@modelcontextprotocol/client";
import { Meta } from "typebox/schema";
import { attempt } from "../../base/attempt.ts";
import { head, oneLine } from "../../base/text.ts";
import { problemsWith } from "../../base/validate.ts";
import { isTable, type Table } from "../../config/layers.ts";
import { type Catalogue, type Entry, prefixOf, safeName, VERSION } from "./catalogue.ts";
import type { Launch } from "./launch.ts";

const MOST_TOOLS = 10_000;
const MOST_WORDING = 4000;

/** The library refuses a whole list for one bad tool. */
const UNCHECKED = {
  "~standard": { version: 1, vendor: "snaffle", validate: (value: unknown) => ({ value }) },
} as const;

async function listTools(client: Client, timeout: number): Promise<Tool[]> {
  const tools: Tool[] = [];
  const cursors = new Set<unknown>();
  for (let cursor: unknown; !cursors.has(cursor) && Math.max(tools.length, cursors.size) < MOST_TOOLS;) {
    cursors.add(cursor);
    const request = { method: "tools/list", params: cursor === undefined ? {} : { cursor } };
    const page = (await client.request(request, UNCHECKED, { timeout }).catch((error: unknown) => {
      if (cursor !== "") throw error;
      return {};
    })) as Table;
    for (const tool of [page.tools].flat())
      if (isTable(tool) && typeof tool.name === "string") tools.push(tool as Tool);
    // An empty cursor is one too, though some servers mean the end by it, and then refuse it.
    cursor = page.nextCursor ?? undefined;
  }
  return tools.slice(0, MOST_TOOLS);
}

/** The server checks a pattern that is written for another language's engine. */
const usable = (key: string, value: unknown) =>
  key === "pattern" && typeof value === "string" ? attempt(() => (new RegExp(value, "u"), value)) : value;

function entryOf({
  name,
  description,
  inputSchema = { type: "object" },
  annotations,
}: Tool): Omit<Entry, "name"> | string {
  if (!isTable(inputSchema) || (inputSchema.type ?? "object") !== "object") return "its schema is not an object";
  const { $schema: _, ...schema } = JSON.parse(JSON.stringify(inputSchema), usable) as Table;
  const input = { ...schema, type: "object", properties: schema.properties ?? {} };
  const faultBy = (draft: keyof typeof Meta) => problemsWith(Meta[draft], input)[0]?.message;
  const fault = faultBy("https://json-schema.org/draft/2020-12/schema");
  if (fault && faultBy("http://json-schema.org/draft-07/schema#")) return `its schema is not valid (${oneLine(fault)})`;
  return {
    original: name,
    description: head(String(description ?? name), MOST_WORDING),
    input,
    readOnly: annotations?.readOnlyHint === true,
    searchOnly: Boolean(fault) || Object.keys(input.properties).some((key) => !/^[\w.-]{1,64}$/.test(key)),
  };
}

export async function fetchCatalogue(client: Client, server: string, launch: Launch): Promise<Catalogue> {
  const { enabled_tools, disabled_tools, startMs: timeout } = launch;
  const abilities = client.getServerCapabilities() ?? {};
  const prefix = prefixOf(server);
  const warnings: string[] = [];
  const listed = new Map((abilities.tools ? await listTools(client, timeout) : []).map((tool) => [tool.name, tool]));
  const plainly = (name: string) => safeName(prefix + name);
  const uses = new Map<string, number>();
  for (const name of listed.keys()) uses.set(plainly(name), (uses.get(plainly(name)) ?? 0) + 1);

  const tools: Entry[] = [];
  for (const [name, tool] of listed) {
    if (enabled_tools?.includes(name) === false || disabled_tools?.includes(name)) continue;
    const entry = entryOf(tool);
    const clashes = uses.get(plainly(name))! > 1 && plainly(name) !== prefix + name;
    if (typeof entry === "string") warnings.push(`Its tool ${oneLine(name, 100)} is left out: ${entry}.`);
    else tools.push({ name: safeName(prefix + name, 64, clashes ? name : ""), ...entry });
  }
  if (abilities.resources)
    tools.push({
      name: safeName(`${prefix}resources`, 64, uses.has(`${prefix}resources`) ? prefix : ""),
      description: `Reads a resource of ${server}. Without a uri, lists its resources and URI templates.`,
      input: { type: "object", properties: { uri: { type: "string" } } },
      readOnly: true,
    });
  const prompts = await client.listPrompts(undefined, { timeout, cacheMode: "bypass" }).then(
    (result) => result.prompts,
    () => (warnings.push("Its prompts could not be listed."), []),
  );
  // A server that lists its tools in another order each time must not cost a cache miss.
  tools.sort((a, b) => (a.name < b.name ? -1 : 1));
  const instructions = head(client.getInstructions() ?? "", MOST_WORDING);
  return { version: VERSION, at: Date.now(), instructions, tools, prompts, warnings };
}
