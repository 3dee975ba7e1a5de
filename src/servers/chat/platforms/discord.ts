// Discord. The bot hears direct messages and mentions, which needs no privileged intent.
import { hash } from "node:crypto";
import { API, type APIMessage, type GatewayDispatchPayload, GatewayIntentBits, MessageFlags } from "@discordjs/core";
import * as Discord from "@discordjs/core";
import { DiscordAPIError, REST } from "@discordjs/rest";
import { type SessionInfo, WebSocketManager, WebSocketShardEvents } from "@discordjs/ws";
import { fetchVia } from "../../../base/fetch.ts";
import { routeTo } from "../../../base/http.ts";
import { head } from "../../../base/text.ts";
import { plain, type Span, split, type Styled } from "../markup.ts";
import {
  type Account,
  badToken,
  baseOf,
  type Button,
  type Incoming,
  isReadable,
  type Line,
  type Link,
  Refusal,
} from "../platform.ts";

const LIMIT = 2000;
const ROW = 5;
const STALE_MS = 86_400_000;
const PAGE = 100;
const MOST_PAGES = 20;
/** An id begins with the milliseconds since 2015. */
const firstIdAt = (ms: number) => BigInt(ms - Date.UTC(2015, 0)) << 22n;
const MARKS = { bold: "**", italic: "*", strikethrough: "~~" };

export const write = (text: Styled): string =>
  text.map((part) => (typeof part === "string" ? part.replace(/[\\*_~`|<[]|^[>#]/gm, "\\$&") : marked(part))).join("");

function marked({ style, detail = "", parts }: Span): string {
  // Code has no escapes. A zero-width space keeps its backticks from ending it.
  const code = () => plain(parts).replace(/`(?=`)/g, "`\u200b");
  if (style === "pre") return `\`\`\`${detail}\n${code()}\n\`\`\``;
  if (style === "code") return code().includes("`") ? `\`\` ${code()} \`\`` : `\`${code()}\``;
  if (style === "url") return plain(parts);
  if (style === "text_link") return `[${write(parts)}](<${detail}>)`;
  if (style === "blockquote") return write(parts).replace(/^/gm, "> ");
  return MARKS[style] + write(parts) + MARKS[style];
}

const rowsOf = (buttons: Button[]): Discord.APIActionRowComponent<Discord.APIButtonComponent>[] =>
  Array.from({ length: Math.ceil(buttons.length / ROW) }, (_, row) => ({
    type: Discord.ComponentType.ActionRow,
    components: buttons.slice(row * ROW, (row + 1) * ROW).map(({ label, command }) => ({
      type: Discord.ComponentType.Button,
      style: Discord.ButtonStyle.Secondary,
      label: head(label, 80),
      custom_id: command,
    })),
  }));

function explain(error: unknown): never {
  if (!(error instanceof DiscordAPIError)) throw error;
  throw error.status === 401 ? badToken("discord") : new Refusal(error.message);
}

function incoming(message: APIMessage, direct: boolean, me: string): Incoming {
  const { id, author, content, mentions, referenced_message: answered } = message;
  const forwarded = message.message_snapshots?.[0]?.message;
  return {
    id,
    chat: direct ? `@${author.id}` : message.channel_id,
    user: author.id,
    name: author.global_name ?? author.username,
    text: content.replace(new RegExp(`<@!?${me}>`, "g"), ""),
    quoted: (forwarded ?? (answered?.author.id === me ? undefined : answered))?.content,
    direct,
    addressed: mentions.some((user) => user.id === me),
    files: (forwarded ?? message).attachments.map((file) => ({
      label: file.filename,
      source: isReadable(file.content_type) ? file.url : undefined,
    })),
    mark: id,
  };
}

export async function signIn({ settings, network, ...account }: Account) {
  const token = await account.token();
  const fetch = fetchVia(network);
  // The library waits out rate limits. Other retries are the outbox's.
  const options = {
    api: baseOf(settings, "https://discord.com/api"),
    retries: 0,
    hashSweepInterval: 0,
    handlerSweepInterval: 0,
  };
  const rest = new REST({ ...options, makeRequest: fetch as never }).setToken(token);
  const api = new API(rest);
  return { token, fetch, rest, api, me: await api.users.getCurrent().catch(explain) };
}

export async function connect({ signal, ready, receive, marks, ...account }: Line): Promise<void> {
  const { token, fetch, rest, api, me } = await signIn(account);
  const directChannels = new Map<string, string>();
  async function channelOf(chat: string): Promise<string> {
    if (chat.startsWith("@") && !directChannels.has(chat))
      directChannels.set(chat, (await api.users.createDM(chat.slice(1)).catch(explain)).id);
    return directChannels.get(chat) ?? chat;
  }

  const link: Link = {
    bot: me.username,
    split: (markdown) => split(markdown, LIMIT, (part) => write(part).length),
    send: async (chat, part, { key, buttons }) =>
      api.channels
        .createMessage(await channelOf(chat), {
          content: write(part),
          components: rowsOf(buttons),
          allowed_mentions: { parse: [] },
          flags: MessageFlags.SuppressEmbeds,
          // Discord drops a part that it has had already.
          nonce: hash("sha256", key).slice(0, 25),
          enforce_nonce: true,
        })
        .catch(explain),
    typing: async (chat) => api.channels.showTyping(await channelOf(chat)),
    download: (url) => fetch(url, { signal: AbortSignal.timeout(60_000) }),
  };

  async function hear(message: APIMessage, direct: boolean): Promise<void> {
    if (!message.author.bot && !message.webhook_id) await receive(incoming(message, direct, me.id));
  }

  /** A new session is not told what was said before it. */
  async function catchUp(chat: string, mark: string): Promise<void> {
    const stale = firstIdAt(Date.now() - STALE_MS);
    let after = BigInt(mark) > stale ? mark : String(stale);
    for (let page = 0; page < MOST_PAGES; page++) {
      const missed = await channelOf(chat)
        .then((channel) => api.channels.getMessages(channel, { after, limit: PAGE }).catch(explain))
        .catch((error: unknown) => (error instanceof Refusal ? [] : Promise.reject(error)));
      for (const message of missed.toReversed()) await hear(message, chat.startsWith("@"));
      if (missed.length < PAGE) return;
      after = missed[0]!.id;
    }
  }

  async function dispatch({ t: type, d: data }: GatewayDispatchPayload): Promise<void> {
    if (type === "READY") {
      for (const [chat, mark] of marks()) await catchUp(chat, mark);
      return ready(link);
    }
    if (type === "MESSAGE_CREATE") return hear(data as APIMessage, !(data as { guild_id?: string }).guild_id);
    const press = data as Discord.APIMessageComponentInteraction;
    if (type !== "INTERACTION_CREATE" || press.type !== Discord.InteractionType.MessageComponent) return;
    const { id, username: name } = press.user ?? press.member!.user;
    const direct = !press.guild_id;
    await receive({
      id: press.id,
      chat: direct ? `@${id}` : press.channel.id,
      user: id,
      name,
      direct,
      text: press.data.custom_id,
    });
    api.interactions.deferMessageUpdate(press.id, press.token).catch(() => {});
  }

  let session: SessionInfo | null = null;
  const gateway = new WebSocketManager({
    token,
    rest,
    intents: GatewayIntentBits.DirectMessages | GatewayIntentBits.GuildMessages,
    shardCount: 1,
    // An option that scripts/route-discord.mjs adds.
    ...({ routeTo: (url: string) => routeTo(new URL(url.replace(/^ws/, "http")), account.network) } as object),
    // A shard that is between two connections cannot be destroyed. It stops here instead.
    retrieveSessionInfo: () => (signal.aborted ? new Promise<null>(() => {}) : session),
    updateSessionInfo: (_, info) => void (session = info),
  });
  await new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => resolve(gateway.destroy()));
    let inOrder = Promise.resolve();
    gateway.on(
      WebSocketShardEvents.Dispatch,
      (event) => void (inOrder = inOrder.then(() => dispatch(event))).catch(reject),
    );
    // The library resumes a dropped session by itself, but would try a dead network twice a second.
    gateway.on(WebSocketShardEvents.SocketError, reject).on(WebSocketShardEvents.Error, reject);
    gateway.connect().catch(reject);
  });
}
