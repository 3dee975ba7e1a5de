// POST /message: a conversation for each `chat_id`, for programs that only want a reply.
import type { Agents, Conversation } from "../agents/service.ts";
import { randomId } from "../base/ids.ts";
import * as T from "../base/json-schema.ts";
import { parseJson } from "../base/json.ts";
import { problemsWith } from "../base/validate.ts";
import { usageRecord } from "../client/record.ts";
import type { Resident } from "../host/resident.ts";
import { ERROR_CODES, ProtocolError } from "../protocol/errors.ts";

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

const hasCode = (error: unknown, code: keyof typeof ERROR_CODES) =>
  error instanceof ProtocolError && error.code === ERROR_CODES[code];

export function messageResident({ find, runs }: Agents): Resident {
  /** `agent` names a folder agent, or else a profile. */
  async function conversationFor({ agent, chat_id }: T.Static<typeof Body>): Promise<Conversation> {
    try {
      if (agent) return { agent: (await find(agent)).id, thread: `chat ${chat_id}` };
    } catch (error) {
      if (!hasCode(error, "invalidParams")) throw error;
    }
    return { key: `message ${JSON.stringify([agent ?? null, chat_id])}`, profile: agent };
  }

  async function reply(body: T.Static<typeof Body>): Promise<Response> {
    const id = `message:${randomId()}${randomId()}`;
    await runs.start({ id, to: await conversationFor(body), text: body.text, passing: true });
    const { session, report, code } = await runs.ended(id);
    const { outcome, result, reason, usage, cost } = report;
    if (!session) return Response.json({ error: reason }, { status: code === ERROR_CODES.invalidParams ? 400 : 503 });
    const figures = { outcome, usage: usageRecord(usage), total_cost_usd: cost, session_id: session };
    const failed = outcome === "error" || outcome === "interrupted";
    return failed
      ? Response.json({ error: reason ?? "The run was interrupted.", ...figures }, { status: 502 })
      : Response.json({ reply: result, reason, ...figures });
  }

  async function handle(request: Request): Promise<Response> {
    const given = parseJson(await request.text());
    const problems =
      given === undefined ? ["The body is not JSON."] : problemsWith(Body, given).map(({ message }) => message);
    if (problems.length > 0)
      return Response.json({ error: `${problems.join(" ")} Send {"text": "…", "chat_id": "…"}.` }, { status: 400 });
    return reply(given as T.Static<typeof Body>).catch((error: unknown) => {
      if (hasCode(error, "busy")) return Response.json({ error: (error as Error).message }, { status: 429 });
      throw error;
    });
  }

  return { routes: [{ method: "POST", path: "/message", handle }] };
}
