// The Bot API: updates stay until a poll's offset confirms them, and a message must keep the limits.
import { EventEmitter, once } from "node:events";
import { serve } from "./server.ts";

const ME = { id: 7000000001, is_bot: true, first_name: "Bit", username: "bit_bot" };
const ok = (result) => [200, { ok: true, result }];
const fail = (error_code, description, parameters?) => [error_code, { ok: false, error_code, description, parameters }];
const FAILURES = {
  limit: fail(429, "Too Many Requests: retry after 1", { retry_after: 1 }),
  outage: fail(502, "Bad Gateway"),
  refusal: fail(403, "Forbidden: bot was blocked by the user"),
};

export function faultOf({ text, entities = [] }) {
  if (!text.trim()) return "message text is empty";
  if (text.length > 4096) return "message is too long";
  if (!text.isWellFormed()) return "text must be encoded in UTF-8";
  if (JSON.stringify(entities.map(({ url }) => url ?? "")).length > 9500) return "ENTITIES_TOO_LONG";
  for (const [index, { type, offset, length, url }] of entities.entries()) {
    if (length < 1 || offset + length > text.length) return "can't parse entities";
    if (type === "text_link" && !url.startsWith("http")) return "wrong HTTP URL";
    const outer = entities.slice(0, index).filter((other) => other.offset + other.length > offset);
    if (outer.some((other) => other.offset + other.length < offset + length || other.type === type))
      return "entities overlap";
    if (["code", "pre"].includes(type) && outer.some((other) => other.type !== "blockquote")) return "code is nested";
  }
}

export const pingsOf = ({ text, entities = [] }) =>
  [...text.matchAll(/(?<![\w/])@\w+/g)]
    .filter(
      ({ index }) =>
        // Those after the hundredth are ignored.
        !entities
          .slice(0, 100)
          .some(
            ({ type, offset, length }) => ["code", "pre"].includes(type) && index >= offset && index < offset + length,
          ),
    )
    .map(([name]) => name);

export async function telegram(keys?) {
  const token = "7000000001:AAE-stand-in_0123456789abcdef";
  const arrivals = new EventEmitter();
  const files = new Map();
  let serial = 500;

  const methods = {
    getMe: () => ok(ME),
    async getUpdates({ offset = 0, timeout = 0 }, response) {
      if (api.hasWebhook) return fail(409, "Conflict: can't use getUpdates method while webhook is active");
      if (!api.deaf) api.unconfirmed = api.unconfirmed.filter(({ update_id }) => update_id >= offset);
      const due = () => api.unconfirmed.filter(({ update_id }) => update_id >= offset);
      if (timeout > 0 && due().length === 0) await Promise.race([once(arrivals, "update"), once(response, "close")]);
      return ok(due());
    },
    sendMessage(body) {
      api.tries.push(Date.now());
      const failure = FAILURES[api.failures.shift()] ?? (faultOf(body) && fail(400, `Bad Request: ${faultOf(body)}`));
      if (failure) return failure;
      const buttons = (body.reply_markup?.inline_keyboard ?? []).flat().map(({ callback_data }) => callback_data);
      api.sent.push({ ...body, chat: body.chat_id, buttons, pings: pingsOf(body) });
      return ok({ message_id: ++serial });
    },
    getFile: ({ file_id }) => ok({ file_id, file_path: `photos/${file_id}` }),
    sendChatAction: () => ok(true),
    answerCallbackQuery: () => ok(true),
  };

  const server = await serve(({ url, body, response }) => {
    const [, isFile, given, rest] = /^(\/file)?\/bot([^/]+)\/(.*)$/.exec(url.pathname);
    if (given !== token) return fail(401, "Unauthorized");
    return isFile ? [200, files.get(rest.replace("photos/", ""))] : methods[rest](body, response);
  }, keys);

  function push(update) {
    api.unconfirmed.push({ update_id: ++serial, ...update });
    arrivals.emit("update");
  }
  const from = (user, is_bot = false) => ({ id: Number(user), is_bot, first_name: `User${user}` });
  const chatOf = (user, group?) =>
    group ? { id: Number(api.group), type: "supergroup" } : { id: Number(user), type: "private" };

  const api = {
    ...server,
    name: "telegram",
    token,
    limit: 4096,
    mention: "@bit_bot",
    owner: "5000000123",
    group: "-1001234567890",
    chatOf: (user) => user,
    sent: [],
    tries: [],
    failures: [],
    unconfirmed: [],
    /** No acknowledgement arrives. */
    deaf: false,
    hasWebhook: false,
    say(text, { user = api.owner, group = false, bot = false, picture = undefined, more = {} } = {}) {
      const id = `file${serial}`;
      files.set(id, picture);
      const content = picture ? { caption: text, photo: [{ file_id: "thumbnail" }, { file_id: id }] } : { text };
      push({
        message: { message_id: serial, date: 1, from: from(user, bot), chat: chatOf(user, group), ...content, ...more },
      });
    },
    forward: (text) =>
      api.say(text, { more: { forward_origin: { type: "hidden_user", date: 1, sender_user_name: "X" } } }),
    replyTo: (text, words) =>
      api.say(words, { more: { reply_to_message: { message_id: 1, from: from("666"), text } } }),
    press: (data, user = api.owner) =>
      push({
        callback_query: { id: String(serial), from: from(user), data, message: { message_id: 1, chat: chatOf(user) } },
      }),
  };
  return api;
}
