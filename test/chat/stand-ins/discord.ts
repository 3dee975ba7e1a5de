// Discord's REST API and gateway: hello, identify, heartbeats, and a resume that replays what was missed.
import { serve } from "./server.ts";

const ME = { id: "1290000000000000001", username: "bit", bot: true };
const FAILURES = {
  limit: [
    429,
    { message: "You are being rate limited.", retry_after: 1, global: false },
    { "retry-after": "1", "x-ratelimit-scope": "shared" },
  ],
  outage: [502, { message: "Bad Gateway" }],
  refusal: [403, { message: "Cannot send messages to this user", code: 50007 }],
};

export async function discord(keys?) {
  const token = "MTI5MDAwMDAwMDAw.GstAnD.in_0123456789abcdefghijklmn";
  const [history, files, nonces] = [[], new Map(), new Set()];
  let serial = BigInt(Date.now() - 1_420_070_400_000) << 22n;
  let session;

  function create(chat, { content, components = [], allowed_mentions, nonce, enforce_nonce }) {
    api.tries.push(Date.now());
    const failure = api.failures.shift();
    if (FAILURES[failure]) return FAILURES[failure];
    if (!content.trim() || content.length > 2000 || nonce?.length > 25 || components.length > 5)
      return [400, { message: "Invalid Form Body", code: 50035 }];
    const pings = allowed_mentions?.parse?.length === 0 ? [] : (content.match(/@everyone|@here|<@[&!]?\d+>/g) ?? []);
    const buttons = components.flatMap((row) => row.components.map(({ custom_id }) => custom_id));
    if (!enforce_nonce || !nonces.has(nonce)) api.sent.push({ chat, text: content, pings, buttons });
    nonces.add(nonce);
    return failure === "lost answer" ? FAILURES.outage : [200, { id: String(++serial) }];
  }

  const server = await serve(({ method, url, headers, body }) => {
    if (files.has(url.pathname)) return [200, files.get(url.pathname)];
    const path = url.pathname.replace("/v10", "").replace("%40", "@");
    if (path.startsWith("/interactions/")) return [204];
    if (headers.authorization !== `Bot ${token}`) return [401, { message: "401: Unauthorized", code: 0 }];
    if (path === "/users/@me") return [200, ME];
    if (path === "/users/@me/channels") return [200, { id: api.chatOf(body.recipient_id), type: 1 }];
    const session_start_limit = { total: 1000, remaining: 999, reset_after: 60_000, max_concurrency: 1 };
    if (path === "/gateway/bot") return [200, { url: gateway(), shards: 1, session_start_limit }];
    const [, channel, what] = /^\/channels\/(\d+)\/(\w+)$/.exec(path);
    if (what === "typing") return [204];
    if (method === "POST") return create(channel, body);
    const after = BigInt(url.searchParams.get("after"));
    const later = history.filter(({ id, channel_id }) => channel_id === channel && BigInt(id) > after);
    return [200, later.slice(0, Number(url.searchParams.get("limit") ?? 50)).reverse()];
  }, keys);
  const gateway = () => `${keys ? "wss://chat.test" : "ws://127.0.0.1"}:${server.port}`;

  function dispatch(t, d) {
    if (!session) return;
    session.events.push(JSON.stringify({ op: 0, s: session.events.length + 1, t, d }));
    session.socket.send(session.events.at(-1), () => {});
  }

  server.sockets.on("connection", (socket) => {
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: 41_250 } }));
    socket.on("message", (data) => {
      const { op, d } = JSON.parse(data);
      if (op === 1) return socket.send(JSON.stringify({ op: 11 }));
      if (d.token !== token) return socket.close(4004);
      // Members, presences and message content are privileged.
      if (d.intents & ((1 << 1) | (1 << 8) | (1 << 15))) return socket.close(4014);
      api.logins.push(op === 2 ? "identify" : "resume");
      if (op === 2) {
        session = { id: String(++serial), socket, events: [] };
        return dispatch("READY", {
          v: 10,
          user: ME,
          guilds: [],
          session_id: session.id,
          resume_gateway_url: gateway(),
        });
      }
      if (d.session_id !== session?.id) return socket.send(JSON.stringify({ op: 9, d: false }));
      session.socket = socket;
      session.events.slice(d.seq).forEach((event) => socket.send(event));
      dispatch("RESUMED", {});
    });
  });

  const api = {
    ...server,
    name: "discord",
    token,
    limit: 2000,
    mention: `<@${ME.id}>`,
    owner: "1290000000000000123",
    group: "1290000000000000777",
    chatOf: (user) => `${user}9`,
    sent: [],
    tries: [],
    failures: [],
    logins: [],
    say(content, { user = api.owner, group = false, bot = false, picture = undefined, more = {} } = {}) {
      const id = String(++serial);
      files.set(`/attachments/${id}`, picture);
      const message = {
        id,
        channel_id: group ? api.group : api.chatOf(user),
        author: { id: user, username: `User${user}`, ...(bot && { bot }) },
        // Without the privileged intent, only what is said to the bot has its words.
        content: group && !content.includes(ME.id) ? "" : content,
        mentions: content.includes(ME.id) ? [ME] : [],
        attachments: picture
          ? [{ filename: "a.png", content_type: "image/png", url: `${api.url}/attachments/${id}` }]
          : [],
        ...more,
      };
      history.push(message);
      dispatch("MESSAGE_CREATE", { ...message, ...(group && { guild_id: "1290000000000000555" }) });
    },
    forward: (content) => api.say("", { more: { message_snapshots: [{ message: { content, attachments: [] } }] } }),
    replyTo: (content, words) => api.say(words, { more: { referenced_message: { author: { id: "666" }, content } } }),
    press: (custom_id, user = api.owner) =>
      dispatch("INTERACTION_CREATE", {
        id: String(++serial),
        type: 3,
        token: "interaction",
        user: { id: user, username: `User${user}` },
        channel: { id: api.chatOf(user) },
        data: { component_type: 2, custom_id },
      }),
  };
  return api;
}
