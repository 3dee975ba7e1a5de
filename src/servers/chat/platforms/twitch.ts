// Twitch chat, which is public and plain text, and keeps nothing for a bot that is away.
import { EventEmitter, once } from "node:events";
import { ChatClient, toUserName } from "@twurple/chat";
import { fetchVia } from "../../../base/fetch.ts";
import { routeTo } from "../../../base/http.ts";
import { split, type Styled, unpinged } from "../markup.ts";
import { type Account, badToken, type Line, Refusal, SlowDown } from "../platform.ts";
import { authUrl, SCOPES } from "./twitch-login.ts";

const LIMIT = 500;
/** Twitch asks for a check every hour. */
const CHECK_MS = 3_600_000;
/** Over the 32 s for which the library may hold a message back. */
const PATIENCE_MS = 45_000;
const WAIT_MS: Record<string, number> = {
  nothing: 2000,
  msg_ratelimit: 2000,
  msg_slowmode: 10_000,
  msg_duplicate: 31_000,
};

const flat = (text: Styled): string =>
  text
    .map((part) => {
      if (typeof part === "string") return part;
      // Else a command's second line could pass for the rest of a comment on its first.
      if (part.style === "pre") return flat(part.parts).replaceAll("\n", " ⏎ ");
      return flat(part.parts) + (part.style === "text_link" ? ` (${part.detail})` : "");
    })
    .join("");

/** One line, which neither Twitch nor another bot takes for a command. */
export const write = (part: Styled): string =>
  unpinged(flat(part).replace(/\s+/g, " ").trim()).replace(/^[/.!]/, "\u2060$&");

/** The library's own check would go round the proxy, so it is given no token, and the sign-in is sent for it. */
export async function signIn({ settings, network, ...account }: Account) {
  const token = (await account.token()).replace(/^oauth:/, "");
  const options = { headers: { authorization: `OAuth ${token}` }, signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await fetchVia(network)(authUrl(settings, "validate"), options);
  if (response.status === 401) throw badToken("twitch");
  if (!response.ok) throw new Error(`Twitch answered ${response.status} when asked about the token.`);
  const {
    login,
    user_id: id,
    scopes,
  } = (await response.json()) as { login?: string; user_id: string; scopes?: string[] };
  if (login && SCOPES.every((scope) => scopes?.includes(scope))) return { token, login, id };
  throw new Error(`The token must be a user's, with the scopes ${SCOPES.join(" and ")}.`);
}

export async function connect(line: Line): Promise<void> {
  const { settings, network, signal, ready, receive } = line;
  const { token, login, id: me } = await signIn(line);
  const url = new URL(settings.base_url ?? "https://irc-ws.chat.twitch.tv");
  const channels = new Set([login, ...(settings.channels ?? []).map(toUserName)]);
  const client = new ChatClient({
    // In its own channel, the bot has the higher rate limit.
    isAlwaysMod: channels.size === 1,
    // The library adds a port of its own, which the question mark disarms.
    hostName: url.port ? `${url.host}/?` : url.host,
    ssl: url.protocol === "https:",
    connectionOptions: { wsOptions: { ...(await routeTo(url, network)), handshakeTimeout: PATIENCE_MS } },
    logger: { custom() {} },
  });
  client.onConnect(() => {
    if (signal.aborted) return client.quit();
    client.irc.sendRaw(`PASS oauth:${token}`);
    client.irc.changeNick(login);
  });

  const verdicts = new EventEmitter();
  /** Twitch confirms a message with a USERSTATE that has an id, and refuses it with a NOTICE. */
  async function send(channel: string, part: Styled): Promise<void> {
    if (!client.currentChannels.includes(`#${channel}`))
      throw new Refusal(`The bot has not joined ${channel}. Is it in chat.twitch.channels?`);
    const verdict = once(verdicts, `#${channel}`, { signal });
    const timer = setTimeout(() => verdicts.emit(`#${channel}`, "nothing"), PATIENCE_MS);
    client.say(channel, write(part)).catch(() => {});
    const [refusal] = (await verdict.finally(() => clearTimeout(timer))) as [string?];
    if (!refusal) return;
    const [words, waitMs] = [`Twitch says ${refusal}.`, WAIT_MS[refusal]];
    throw waitMs ? new SlowDown(words, waitMs) : new Refusal(words);
  }

  await new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const check = setInterval(() => signIn(line).catch(reject), CHECK_MS);
    signal.addEventListener("abort", () => resolve((clearInterval(check), client.quit())));
    client.onDisconnect(() => reject(new Error(`The connection to ${url.host} has closed.`)));
    client.onAuthenticationFailure(() => reject(badToken("twitch")));
    client.irc.onAnyMessage(({ command, tags, rawParamValues: [channel = ""] }) => {
      if (command === "RECONNECT") reject(new Error("Twitch asked for a new connection."));
      if (command === "USERSTATE" && tags.has("id")) verdicts.emit(channel);
      if (command === "NOTICE" && tags.get("msg-id")?.startsWith("msg_")) verdicts.emit(channel, tags.get("msg-id"));
    });
    client.onAuthenticationSuccess(async () => {
      // One channel that bans the bot must not keep it from the others.
      await Promise.allSettled([...channels].map((channel) => client.join(channel)));
      ready({ bot: login, send, split: (markdown) => split(markdown, LIMIT, (part) => write(part).length) });
    });
    client.onMessage((chat, name, given, { id, channelId, sourceChannelId, userInfo: { userId: user, badges } }) => {
      // Channels that share a chat each get a copy of a message, with an id of its own.
      const isCopy = sourceChannelId && sourceChannelId !== channelId;
      if (isCopy || user === me || badges.has("bot-badge")) return;
      const text = given.replace(new RegExp(`@${login}\\b,?`, "gi"), "").trim();
      // Twitch keeps the slash for its own commands.
      receive({ id, chat, user, name, text: text.replace(/^!(?=\w)/, "/"), addressed: text !== given.trim() }).catch(
        reject,
      );
    });
    client.connect();
  });
}
