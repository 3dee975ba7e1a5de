// POST /message: a conversation for each `chat_id`, for programs that only want a reply.
import { setTimeout as sleep } from "node:timers/promises";
import * as T from "../base/json-schema.ts";
import { parseJson } from "../base/json.ts";
import { problemsWith } from "../base/validate.ts";
import { usageRecord } from "../client/record.ts";
import { openSession } from "../client/session.ts";
import type { Route } from "../plugin/plugin.ts";
import { ERROR_CODES, ProtocolError } from "../protocol/errors.ts";
import type { Connection } from "../protocol/methods.ts";

const MOST_WAITING = 50;
const BUSY_POLL_MS = 100;
const NOBODY = "Nobody is there to approve it.";

const Body = T.Object({
  text: T.String({ pattern: "\\S", title: "text that is not empty" }),
  // A number could lose digits on its way here.
  chat_id: T.String({
    minLength: 1,
    maxLength: 200,
    title: "text of 1 to 200 characters, in quotes even if it is a number",
  }),
  agent: T.Optional(T.String()),
});

/** Which session each chat has. It outlives the daemon. */
export interface Chats {
  sessionOf(chat: string): string | undefined;
  assign(chat: string, session: string): void;
}

export function messageRoute(workspace: string, chats: Chats): Route {
  const queues = new Map<string, { last: Promise<unknown>; waiting: number }>();

  async function sessionFor(connection: Connection, chat: string, profile: string | undefined) {
    const params = { workspace, exclusive: true, settings: profile ? { profile } : {} };
    const resume = chats.sessionOf(chat);
    const session = await openSession(connection, { ...params, resume }).catch((error: unknown) => {
      // The user has removed the chat's session.
      if (error instanceof ProtocolError && error.code === ERROR_CODES.noSuchSession)
        return openSession(connection, params);
      throw error;
    });
    if (session.opened.id !== resume) chats.assign(chat, session.opened.id);
    return session;
  }

  async function reply(
    connection: Connection,
    chat: string,
    { text, agent }: T.Static<typeof Body>,
  ): Promise<Response> {
    const session = await sessionFor(connection, chat, agent);
    // A turn that a crash cut short, or that an attached user began, is not this message's, and must not take it in.
    while ((await session.call("session.status", {})).running) await sleep(BUSY_POLL_MS);
    await session.watch((await session.call("session.status", {})).seq, ({ event }) => {
      // The session asks only if someone has attached to it. They may have left, and the chat would wait for ever.
      if (event?.type !== "question.asked") return;
      const answer = event.question.kind === "approval" ? { choice: "deny", text: NOBODY } : {};
      session.call("session.answer", { questionId: event.id, answer }).catch(() => {});
    });
    const { outcome, result, reason, usage, cost } = await session.run(text);
    const figures = { outcome, usage: usageRecord(usage), total_cost_usd: cost, session_id: session.opened.id };
    const failed = outcome === "error" || outcome === "interrupted";
    return failed
      ? Response.json({ error: reason ?? "The run was interrupted.", ...figures }, { status: 502 })
      : Response.json({ reply: result, ...figures });
  }

  async function handle(request: Request, { connection }: { connection: Connection }): Promise<Response> {
    const given = parseJson(await request.text());
    const problems =
      given === undefined ? ["The body is not JSON."] : problemsWith(Body, given).map(({ message }) => message);
    if (problems.length > 0)
      return Response.json({ error: `${problems.join(" ")} Send {"text": "…", "chat_id": "…"}.` }, { status: 400 });

    const body = given as T.Static<typeof Body>;
    const chat = JSON.stringify([body.agent ?? null, body.chat_id]);
    const queue = queues.get(chat) ?? { last: Promise.resolve(), waiting: 0 };
    if (queue.waiting >= MOST_WAITING)
      return Response.json({ error: `${MOST_WAITING} messages of this chat are waiting already.` }, { status: 429 });
    queues.set(chat, queue);
    queue.waiting++;
    const answered = queue.last.then(() => reply(connection, chat, body));
    queue.last = answered.catch(() => {});
    return answered.finally(() => --queue.waiting === 0 && queues.delete(chat));
  }

  return { method: "POST", path: "/message", handle };
}
