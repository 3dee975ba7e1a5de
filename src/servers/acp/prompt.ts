// From what an editor sends to what the host takes.
import { fileURLToPath } from "node:url";
import type { ContentBlock, McpServer } from "@agentclientprotocol/sdk";
import { attempt } from "../../base/attempt.ts";
import type { Attachment } from "../../protocol/methods.ts";

/** A fragment gives the lines that were selected. */
const nameOf = (uri: string) => attempt(() => fileURLToPath(uri) + new URL(uri).hash) ?? uri;

export function inputOf(blocks: ContentBlock[]): { text: string; attachments: Attachment[] } {
  const attachments: Attachment[] = [];
  const embedded: string[] = [];
  const words = blocks.map((block) => {
    if (block.type === "text") return block.text;
    if (block.type === "resource_link") return nameOf(block.uri);
    if (block.type === "image") attachments.push({ label: "picture", base64: block.data });
    if (block.type !== "resource") return "";
    const { resource } = block;
    const name = nameOf(resource.uri);
    // The editor's copy may have changes that are not saved yet.
    if ("text" in resource) embedded.push(`<file path=${JSON.stringify(name)}>\n${resource.text}\n</file>`);
    else attachments.push({ label: name, base64: resource.blob });
    return name;
  });
  return { text: [words.join(""), ...embedded].join("\n\n"), attachments };
}

const byName = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

/** The editor's MCP servers, as the text of an .mcp.json. */
export function mcpConfigOf(servers: McpServer[]): string {
  const entries = servers.map((server) => [
    server.name,
    "command" in server
      ? { command: server.command, args: server.args, env: byName(server.env) }
      : { type: server.type, url: server.url, headers: byName(server.headers) },
  ]);
  return JSON.stringify({ mcpServers: Object.fromEntries(entries) });
}
