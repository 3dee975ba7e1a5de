import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UsageError, UserError } from "../../base/errors.ts";
import { formatTime } from "../../base/format.ts";
import { count, inert } from "../../base/text.ts";
import { placesFor } from "../../config/places.ts";
import { saveSettings } from "../../config/save.ts";
import { changeSecrets, type StoredSecret } from "../../config/secret-store.ts";
import type { GatewaySettings } from "../../plugin/sections/chat.ts";
import { type GatewayStatus, type Platform, PLATFORMS } from "../../protocol/groups/chat.ts";
import type { Connection } from "../../protocol/methods.ts";
import { notSetUp } from "../../servers/chat/platform.ts";
import { ownSettings } from "../../servers/own-settings.ts";
import { defineSubcommand, type FlagValues, JSON_FLAG, oneOf } from "../cli.ts";
import { connectToDaemon, ensureDaemon, ownHome, runningDaemon } from "../daemon-control.ts";
import { printJson, printLine } from "../output.ts";
import { readSecret } from "../read-secret.ts";

const FLAGS = {
  agent: {
    type: "string",
    value: "NAME",
    help: "add: the agent that answers. Without one, each chat is a plain session",
  },
  workspace: {
    type: "string",
    value: "DIR",
    help: "add: where plain sessions work, in place of the daemon's workspace",
  },
  channel: { type: "string", multiple: true, value: "NAME", help: "add twitch: a channel to join" },
  "client-id": {
    type: "string",
    value: "ID",
    help: "add twitch: sign in through this app, for a token that is renewed",
  },
  owner: { type: "boolean", help: "allow: make this user the owner" },
  json: JSON_FLAG,
} as const;
type Flags = FlagValues<typeof FLAGS>;
type Own = Awaited<ReturnType<typeof ownSettings>>;

const TOKENS = { telegram: /^\d+:[\w-]+$/, discord: /^[\w-]+\.[\w-]+\.[\w-]+$/, twitch: /^(oauth:)?\w+$/ };
const CONNECT_MS = 45_000;

async function withDaemon<Value>(work: (connection: Connection) => Promise<Value>): Promise<Value> {
  if ((await ensureDaemon()).started) printLine("The daemon has started. `snaffle service install` keeps it running.");
  const connection = await connectToDaemon();
  return work(connection).finally(connection.close);
}

async function save({ places }: Own, platform: Platform, keys: GatewaySettings | undefined): Promise<void> {
  const changes = Object.entries(keys ?? {}).map(([key, value]) => ({ path: ["chat", platform, key], value }));
  await saveSettings(places, "user", keys ? changes : [{ path: ["chat", platform], value: undefined }]);
  // So that it holds by the time that the command returns.
  if (await runningDaemon()) await withDaemon((connection) => connection.call("chat.status", {}));
}

async function connected(connection: Connection, platform: Platform): Promise<GatewayStatus> {
  for (const deadline = Date.now() + CONNECT_MS; ; await sleep(100)) {
    const status = (await connection.call("chat.status", {})).find((each) => each.platform === platform)!;
    if (status.state === "connected") return status;
    if (status.problem || Date.now() > deadline)
      throw new UserError(
        `${platform} is set up, but not connected: ${inert(status.problem ?? "It does not answer.")}`,
      );
  }
}

async function pair(connection: Connection, { platform, bot, owner }: GatewayStatus): Promise<void> {
  const { code } = await connection.call("chat.pair", { platform });
  const where = platform === "twitch" ? `in a channel that ${bot} has joined` : `to ${bot} in a direct message`;
  printLine(`Send ${code} ${where}, within ten minutes. Its sender ${owner ? "is allowed" : "becomes the owner"}.`);
  if (platform === "telegram") printLine(`Or open https://t.me/${bot}?start=${code}`);
}

async function tokenFor({ chat, network }: Own, platform: Platform, clientId?: string): Promise<StoredSecret> {
  if (clientId)
    return (await import("../../servers/chat/platforms/twitch-login.ts")).logIn(
      clientId,
      chat.twitch ?? {},
      network,
      printLine,
    );
  const value = (await readSecret(`The ${platform} bot's token (hidden): `))?.trim() ?? "";
  if (TOKENS[platform].test(value)) return { value };
  throw new UsageError(
    `That is not a ${platform} bot's token, so nothing was changed. Type it or pipe it in; docs/chat.md says where to get one.`,
  );
}

async function check({ chat, network }: Own, platform: Platform, token: string): Promise<void> {
  const { signIn } = await (await import("../../servers/chat/gateways.ts")).ADAPTERS[platform]();
  await signIn({ settings: chat[platform] ?? {}, network, token: async () => token }).catch((error: unknown) => {
    throw new UserError(`Nothing was changed. ${inert(messageOf(error))}`);
  });
}

async function add(
  own: Own,
  platform: Platform,
  { agent, workspace, channel, "client-id": clientId }: Flags,
): Promise<void> {
  if (platform !== "twitch" && (channel || clientId)) throw new UsageError("--channel and --client-id are for twitch.");
  const keys: GatewaySettings = {
    token: { secretRef: `secret:chat.${platform}` },
    ...(workspace && { workspace: placesFor(workspace, process.env).workspace }),
    ...(channel && { channels: channel }),
  };
  const token = await tokenFor(own, platform, clientId);
  await check(own, platform, token.value);
  await withDaemon(async (connection) => {
    if (agent) keys.agent = (await connection.call("agents.get", { agent })).id;
    await changeSecrets(own.places, (secrets) => secrets.set(`chat.${platform}`, token));
    await save(own, platform, keys);
    if (own.chat[platform]) await connection.call("chat.status", { reconnect: platform });
    const status = await connected(connection, platform);
    const folder =
      keys.workspace ?? own.chat[platform]?.workspace ?? (await connection.call("daemon.status", {})).workspace;
    printLine(`Connected as ${status.bot}. ${status.agent ? `${status.agent} answers.` : `Chats work in ${folder}.`}`);
    if (!status.owner) await pair(connection, status);
  });
}

async function remove(own: Own, platform: Platform, id?: string): Promise<void> {
  const { owner, allow = [] } = own.chat[platform]!;
  if (id && id !== owner && !allow.includes(id))
    throw new UsageError(`${id} is not allowed on ${platform}. \`snaffle chat\` lists who is.`);
  await save(
    own,
    platform,
    id ? { allow: allow.filter((each) => each !== id), ...(id === owner && { owner: undefined }) } : undefined,
  );
  if (!id) await changeSecrets(own.places, (secrets) => secrets.delete(`chat.${platform}`));
  printLine(id ? `${id} is refused from now on.` : `Removed ${platform} and its token.`);
}

function describe(status: GatewayStatus): string {
  const { platform, state, bot, problem, agent, owner, allow, refused, waiting, failed } = status;
  const rows = [
    ["answers", agent ?? "a plain session for each chat"],
    ["owner", owner ?? `nobody yet: snaffle chat pair ${platform}`],
    ["allowed", allow.join(", ")],
    ["refused", refused.map(({ id, name }) => `${id} (${name})`).join(", ")],
    ["outbox", waiting > 0 ? count(waiting, "message") : ""],
    ...failed.map(({ address, reason, at }) => ["not sent", `${formatTime(at)} to ${address}: ${reason}`]),
  ].flatMap(([name, value]) => (value ? `  ${name!.padEnd(9)} ${value}` : []));
  return inert([`${platform}: ${state}${bot ? ` as ${bot}` : ""}${problem ? `. ${problem}` : ""}`, ...rows].join("\n"));
}

async function list({ chat }: Own, json?: boolean): Promise<number | void> {
  const down = {
    state: "failing",
    problem: "No daemon is running: snaffle daemon start",
    bot: null,
    waiting: 0,
  } as const;
  const statuses = (await runningDaemon())
    ? await withDaemon((connection) => connection.call("chat.status", {}))
    : PLATFORMS.flatMap((platform): GatewayStatus[] => {
        const { agent = null, owner = null, allow = [] } = chat[platform] ?? {};
        return chat[platform] ? [{ ...down, platform, agent, owner, allow, refused: [], failed: [] }] : [];
      });
  if (json) printJson(statuses);
  else printLine(statuses.map(describe).join("\n") || "No chat is set up. `snaffle chat add telegram` does that.");
  return statuses.some(({ state }) => state === "failing") ? 1 : 0;
}

export default defineSubcommand({
  usage: {
    "chat [status|list]": "How each platform stands, who is allowed, and what was not sent",
    "chat add PLATFORM":
      "Connect a bot on telegram, discord or twitch. Its token is typed hidden or piped in, and so stays out of your shell's history",
    "chat pair PLATFORM": "Print a code that allows whoever sends it to the bot",
    "chat allow PLATFORM ID": "Allow a user",
    "chat remove PLATFORM [ID]": "Refuse a user again, or remove the platform and its token",
  },
  flags: FLAGS,
  examples: ["snaffle chat add telegram --agent helper", "snaffle chat allow discord 1290000000000000123"],
  async run([action = "status", name = "", id], flags) {
    const own = await ownSettings(ownHome(), process.env);
    if (action === "status" || action === "list") return list(own, flags.json);
    const platform = await oneOf(name, PLATFORMS, `snaffle chat ${action}`);
    if (action === "add") return add(own, platform, flags);
    const settings = own.chat[platform];
    if (!settings) throw new UsageError(notSetUp(platform));
    if (action === "pair")
      return withDaemon(async (connection) => pair(connection, await connected(connection, platform)));
    if (id !== undefined && !/^\d+$/.test(id))
      throw new UsageError("A user id is all digits. `snaffle chat` lists the ids of those who were refused.");
    if (action === "remove") return remove(own, platform, id);
    await save(own, platform, flags.owner ? { owner: id } : { allow: [...new Set([...(settings.allow ?? []), id!])] });
    printLine(`${id} is ${flags.owner ? "the owner" : "allowed"} on ${platform}.`);
  },
});
