import { createInterface } from "node:readline/promises";
import { UsageError } from "../../base/errors.ts";
import { parseJson } from "../../base/json.ts";
import { isTable, type Table } from "../../config/layers.ts";
import { placesFor } from "../../config/places.ts";
import { createHub, type Hub } from "../../features/mcp/hub.ts";
import { userFiles } from "../../features/mcp/index.ts";
import { addServer, removeServer, SCOPES } from "../../features/mcp/manage.ts";
import { serverCalled, statuses, statusView } from "../../features/mcp/status.ts";
import { referenceIn } from "../../features/secrets/manage.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { defineSubcommand, type FlagValues, JSON_FLAG, WORKSPACE_FLAG } from "../cli.ts";
import { withSession } from "../local.ts";
import { printLine, printListing, say } from "../output.ts";

const FLAGS = {
  scope: {
    type: "string",
    short: "s",
    value: "SCOPE",
    choices: SCOPES,
    help: "local (yours, in this folder; the default), user (yours, everywhere) or project (.mcp.json)",
  },
  transport: {
    type: "string",
    short: "t",
    value: "KIND",
    choices: ["stdio", "http", "sse"],
    help: "stdio, http or sse",
  },
  env: { type: "string", short: "e", multiple: true, value: "KEY=VALUE", help: "A variable for its process" },
  header: { type: "string", short: "H", multiple: true, value: "'NAME: VALUE'", help: "A header for its requests" },
  "client-id": { type: "string", value: "ID", help: "An OAuth client that you have registered" },
  "callback-port": { type: "string", value: "PORT", help: "The port in that client's redirect address" },
  trust: { type: "boolean", help: "Trust this folder's servers for this run" },
  json: JSON_FLAG,
  workspace: WORKSPACE_FLAG,
} as const;
type Flags = FlagValues<typeof FLAGS>;

function pairs(given: string[] | undefined, form: RegExp, example: string): Table | undefined {
  const entries = given?.map((pair) => {
    const [, key, value = ""] = form.exec(pair) ?? [];
    if (!key) throw new UsageError(`Write each as ${example}.`);
    return [key, referenceIn(value) ?? value];
  });
  return entries && Object.fromEntries(entries);
}

async function serverFrom(words: string[], flags: Flags): Promise<Table> {
  // One -e may be followed by several variables.
  let { env } = flags;
  while (/^\w+=/.test(words[0] ?? "")) env = [...(env ?? []), words.shift()!];
  const [target, ...args] = words;
  const isUrl = /^https?:\/\//.test(target ?? "");
  const type = flags.transport ?? (isUrl ? "http" : "stdio");
  if (!target || isUrl === (type === "stdio") || (isUrl ? args[0] || env || !URL.canParse(target) : flags.header))
    throw new UsageError(
      "Write: snaffle mcp add NAME [-e KEY=VALUE] -- COMMAND..., or snaffle mcp add NAME URL [-H 'NAME: VALUE']",
    );
  if (!isUrl) return { type, command: target, args, env: pairs(env, /^(\w+)=(.*)$/s, "-e KEY=VALUE") };
  const { "client-id": clientId, "callback-port": port } = flags;
  if (port && !(/^\d+$/.test(port) && Number(port) < 65_536))
    throw new UsageError(`--callback-port takes a port, not "${port}".`);
  const oauth = clientId || port ? { clientId, callbackPort: Number(port) || undefined } : undefined;
  return { type, url: target, headers: pairs(flags.header, /^([\w-]+):\s*(.*)$/, "-H 'NAME: VALUE'"), oauth };
}

async function show(page: string, signal: AbortSignal): Promise<string | undefined> {
  printLine(`Sign in at ${page}`);
  if (!process.stdin.isTTY) return undefined;
  const lines = createInterface({ input: process.stdin, output: process.stdout, terminal: false });
  const question = "If your browser is on another machine, paste the address of the page that it ends on:\n";
  return lines.question(question, { signal }).finally(() => lines.close());
}

function withHub(flags: Flags, work: (hub: Hub, api: PluginApi) => Promise<void>): Promise<void> {
  return withSession({ workspace: flags.workspace ?? ".", trust: flags.trust }, async (_, api) => {
    const hub = createHub(api);
    await hub.look(userFiles(api));
    const others = api.found.faults.filter(({ kind }) => kind === "mcp").map(({ message }) => message);
    for (const fault of [...hub.faults, ...others]) say(`Skipped: ${fault}`);
    await work(hub, api);
  });
}

export default defineSubcommand({
  usage: {
    "mcp [list]": "Each server, where it is declared, and whether it answers",
    "mcp add NAME -- COMMAND...": "Add a local server",
    "mcp add NAME URL": "Add a remote one",
    "mcp add-json NAME JSON": "Add one as .mcp.json would have it",
    "mcp remove NAME": "Remove one",
    "mcp login|logout NAME": "Sign in to a remote server in your browser, or forget the sign-in",
  },
  flags: FLAGS,
  examples: [
    "snaffle mcp add -s user browser -- npx -y @playwright/mcp",
    "snaffle mcp add -t http issues https://example.com/mcp -H 'Authorization: Bearer ${ISSUES_TOKEN}'",
  ],
  async run([action = "list", name = "", ...rest], flags) {
    if (action === "list")
      return withHub(flags, async (hub) => {
        const rows = await statuses(hub);
        printListing(flags.json, rows, () => statusView(rows));
      });
    if (action === "login" || action === "logout")
      return withHub(flags, async (hub, api) => {
        const { logIn, logOut } = await import("../../features/mcp/login.ts");
        const server = serverCalled(hub, name);
        await (action === "login" ? logIn(api, server, show, new AbortController().signal) : logOut(api, server));
        printLine(`Signed ${action === "login" ? "in to" : "out of"} ${name}. ${server.trouble() ?? ""}`.trim());
      });

    const places = placesFor(flags.workspace ?? ".", process.env);
    const { scope } = flags;
    if (action === "remove") return printLine(await removeServer(places, scope ? [scope] : SCOPES, name));
    const server = action === "add" ? await serverFrom(rest, flags) : parseJson(rest[0]!);
    if (!isTable(server) || !server.command === !server.url)
      throw new UsageError('The JSON must be an object with a "command" or a "url".');
    printLine(await addServer(places, scope ?? "local", name, server));
  },
});
