// Twitch's IRC over a WebSocket, and its sign-in service.
import { randomUUID } from "node:crypto";
import { serve } from "./server.ts";

const NOTICES = { limit: "msg_ratelimit", refusal: "msg_emoteonly" };
const CAPABILITIES = "twitch.tv/tags twitch.tv/commands twitch.tv/membership";

export async function twitch(keys?) {
  const joined = new Set();
  let [polls, renewals] = [0, 0];

  function grant({ grant_type, refresh_token, client_id }) {
    if (client_id !== "app123") return [400, { status: 400, message: "invalid client" }];
    if (grant_type !== "refresh_token" && polls++ === 0)
      return [400, { status: 400, message: "authorization_pending" }];
    if (grant_type === "refresh_token" && refresh_token !== `refresh-token-${renewals}`)
      return [400, { status: 400, message: "Invalid refresh token" }];
    api.token = `standintoken${++renewals}0123456789`;
    return [200, { access_token: api.token, refresh_token: `refresh-token-${renewals}`, expires_in: api.lifetime }];
  }

  const server = await serve(({ url, headers, body }) => {
    if (url.pathname === "/oauth2/token") return grant(body);
    if (url.pathname === "/oauth2/device")
      return [
        200,
        { device_code: "device", user_code: "ABCDEFGH", interval: 0.01, verification_uri: `${api.url}/activate` },
      ];
    if (headers.authorization !== `OAuth ${api.token}`) return [401, { status: 401, message: "invalid access token" }];
    return [
      200,
      { client_id: "app123", login: "bit", user_id: "900", scopes: ["chat:read", "chat:edit"], expires_in: 9000 },
    ];
  }, keys);

  server.sockets.on("connection", (socket) => {
    const send = (...lines) => socket.send(lines.map((line) => `${line}\r\n`).join(""));
    let password;
    const commands = {
      CAP: (rest) =>
        rest !== "END" &&
        send(
          rest.startsWith("LS")
            ? `:tmi.twitch.tv CAP * LS :${CAPABILITIES}`
            : `:tmi.twitch.tv CAP * ACK ${rest.slice(4)}`,
        ),
      PASS: (rest) => (password = rest),
      NICK(nick) {
        if (password !== `oauth:${api.token}` || nick !== "bit")
          return send(":tmi.twitch.tv NOTICE * :Login authentication failed");
        api.logins.push(nick);
        send(
          ...[
            "001 bit :Welcome, GLHF!",
            "002 bit :Your host is tmi.twitch.tv",
            "003 bit :This server is rather new",
            "004 bit :-",
            "375 bit :-",
            "372 bit :Hello",
            "376 bit :>",
          ].map((line) => `:tmi.twitch.tv ${line}`),
        );
      },
      JOIN(channel) {
        joined.add(socket);
        send(
          `:bit!bit@bit.tmi.twitch.tv JOIN ${channel}`,
          `@mod=0 :tmi.twitch.tv USERSTATE ${channel}`,
          `@room-id=1;slow=0;subs-only=0 :tmi.twitch.tv ROOMSTATE ${channel}`,
        );
      },
      PING: (rest) => send(`:tmi.twitch.tv PONG tmi.twitch.tv ${rest}`),
      PRIVMSG(rest) {
        const [, channel, text] = /^#(\w+) :?(.*)$/.exec(rest);
        api.tries.push(Date.now());
        const failure = api.failures.shift();
        if (failure === "outage") return socket.terminate();
        const notice =
          NOTICES[failure] ?? (text.length > 500 || /^[/.]/.test(text) ? "msg_rejected_mandatory" : undefined);
        if (notice) return send(`@msg-id=${notice} :tmi.twitch.tv NOTICE #${channel} :Your message was not sent.`);
        api.sent.push({ chat: channel, text, pings: text.match(/(?<!\w)@\w+/g) ?? [], buttons: [] });
        send(`@id=${randomUUID()};mod=0 :tmi.twitch.tv USERSTATE #${channel}`);
      },
      USER() {},
    };
    socket.on("message", (data) => {
      for (const [, command, rest] of String(data).matchAll(/^(\S+) ?([^\r\n]*)/gm))
        (commands[command] ?? (() => api.strays.push(command)))(rest);
    });
  });

  const broadcast = (line) => joined.forEach((socket) => socket.send(`${line}\r\n`, () => {}));
  const api = {
    ...server,
    name: "twitch",
    token: "standintoken0123456789abcdef",
    lifetime: 14_400,
    limit: 500,
    mention: "@bit",
    owner: "123456789",
    group: "bit",
    chatOf: () => "bit",
    sent: [],
    tries: [],
    failures: [],
    logins: [],
    /** Lines that were no command of Twitch's. */
    strays: [],
    broadcast,
    /** There is only the channel, so a message that stands for a private one mentions the bot. */
    say: (text, { user = api.owner, group = false, bot = false } = {}) =>
      broadcast(
        `@badges=${bot ? "bot-badge/1" : ""};id=${randomUUID()};user-id=${user} :user${user}!user${user}@user${user}.tmi.twitch.tv PRIVMSG #bit :${group || text.startsWith("/") ? text.replace(/^\//, "!") : `@bit ${text}`}`,
      ),
  };
  return api;
}
