// Calls tools, reads resources and gets prompts, and turns what comes back into parts of a message.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { CallToolResult, Client, ContentBlock, Prompt, RequestOptions, Tool } from "@modelcontextprotocol/client";
import { createCapture } from "../../base/capture.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { parseJson } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import { fitPicture } from "../../plugin/picture.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { ToolContext, ToolResult } from "../../plugin/tool.ts";
import type { Part } from "../../protocol/content.ts";
import { textOf, textPart } from "../../protocol/parts.ts";
import type { Entry } from "./catalogue.ts";
import type { Server } from "./server.ts";

/** Every later request carries them. The rest are saved, for the model to read. */
const MOST_PICTURES = 8;

async function partsOf(api: PluginApi, label: string, blocks: ContentBlock[]): Promise<Part[]> {
  const { blobs } = api.session;
  const pictures: Part[] = [];
  async function binary(base64: string, type = "application/octet-stream"): Promise<string> {
    const bytes = Buffer.from(base64, "base64");
    if (type.startsWith("image/") && pictures.length < MOST_PICTURES)
      return fitPicture(api, `A picture from ${label}`, bytes).then(
        ({ part, caption }) => `[Picture ${pictures.push(part)}: ${caption}]`,
        (error: unknown) => `[${messageOf(error)}]`,
      );
    const extension = /\/([a-z\d]{1,5})$/.exec(type)?.[1] ?? "bin";
    return `[${oneLine(type)}, ${bytes.length} bytes, saved as ${join(blobs.folder, await blobs.put(bytes, extension))}]`;
  }
  async function words(block: ContentBlock): Promise<string> {
    if (block.type === "text") return block.text;
    if (block.type === "resource_link")
      return `${block.uri} (${block.name})${block.description ? `: ${block.description}` : ""}`;
    if (block.type !== "resource") return binary(block.data, block.mimeType);
    const { resource } = block;
    return `[${resource.uri}]\n${"text" in resource ? resource.text : await binary(resource.blob, resource.mimeType)}`;
  }
  const lines: string[] = [];
  for (const block of blocks) lines.push(await words(block));
  const capture = createCapture(blobs.folder);
  // Masked before it is cut and saved, so that no half of a secret gets by.
  capture.add(api.secrets.mask(lines.join("\n")));
  const text = capture.finish();
  return text ? [textPart(text), ...pictures] : pictures;
}

async function resources(client: Client, uri: unknown, options: RequestOptions): Promise<CallToolResult> {
  if (typeof uri === "string" && uri) {
    const { contents } = await client.readResource({ uri }, options);
    return { content: contents.map((resource) => ({ type: "resource", resource })) };
  }
  const listed = await client.listResources(undefined, options);
  // Many servers that have resources do not know this request.
  const templates = await client.listResourceTemplates(undefined, options).catch(() => undefined);
  const all = [
    ...listed.resources,
    ...(templates?.resourceTemplates ?? []).map((each) => ({ ...each, uri: each.uriTemplate })),
  ];
  return { content: all.map((each) => ({ ...each, type: "resource_link" })) };
}

export async function callTool(
  api: PluginApi,
  server: Server,
  entry: Entry,
  args: object,
  context: ToolContext,
): Promise<ToolResult> {
  const { original: name, input } = entry;
  const given = args as Record<string, unknown>;
  const {
    content = [],
    structuredContent: data,
    isError,
  } = await server.use(
    (client, options) =>
      name === undefined
        ? resources(client, given.uri, options)
        : // Without the output schema: a result that strays from it is still all that the model has of what was done.
          client.callTool(
            { name, arguments: given },
            { ...options, toolDefinition: { name, inputSchema: input } as Tool },
          ),
    context,
  );
  const repeats = (block: ContentBlock) =>
    block.type === "text" &&
    [parseJson(block.text), { result: block.text }].some((each) => isDeepStrictEqual(each, data));
  const blocks = data === undefined || content.some(repeats) ? content : [...content, textPart(JSON.stringify(data))];
  return { content: await partsOf(api, server.name, blocks), isError };
}

/** Arguments are words or quoted text, in order. The last takes the rest of the line. */
export async function sendPrompt(
  api: PluginApi,
  server: Server,
  prompt: Prompt,
  line: string,
  signal: AbortSignal,
): Promise<void> {
  const { name, arguments: wanted = [] } = prompt;
  const words = [...line.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)];
  const given: Record<string, string> = {};
  for (const [index, argument] of wanted.entries()) {
    const word = words[index];
    if (!word && argument.required)
      throw new UserError(`This prompt needs: ${wanted.map((each) => each.name).join(" ")}`);
    const takesRest = index === wanted.length - 1 && words.length > wanted.length;
    if (word) given[argument.name] = takesRest ? line.slice(word.index).trim() : (word[1] ?? word[2] ?? word[0]);
  }
  const { messages } = await server.use((client, options) => client.getPrompt({ name, arguments: given }, options), {
    signal,
  });
  const parts = await partsOf(
    api,
    server.name,
    messages.map(({ content }) => content),
  );
  const pictures = parts.filter(({ type }) => type === "media");
  if (pictures.length > 0) api.tell(pictures);
  await api.send([textOf(parts), wanted.length === 0 ? line : ""].join("\n\n").trim());
}
