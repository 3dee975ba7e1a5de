// The Agent Client Protocol, as one more client of the host.
import {
  agent,
  type AgentContext,
  methods,
  type NewSessionRequest,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk";
import { version } from "../../../package.json";
import { UserError } from "../../base/errors.ts";
import { openSession } from "../../client/session.ts";
import { ERROR_CODES } from "../../protocol/errors.ts";
import type { Connection, Params } from "../../protocol/methods.ts";
import { type Conversation, converse } from "./conversation.ts";
import { mcpConfigOf } from "./prompt.ts";
import type { Drawing } from "./updates.ts";

const PAGE = 200;

/** The SDK hides the message of any error but its own. */
const plainly = <Value>(work: () => Promise<Value>): Promise<Value> =>
  work().catch((error: unknown) =>
    Promise.reject(error instanceof UserError ? new RequestError(ERROR_CODES.internal, error.message) : error),
  );

/** `defaults` come from the command's flags. */
export function acpAgent(connection: Connection, defaults: Params<"session.open">, markdown: Drawing["markdown"]) {
  const conversations = new Map<string, Conversation>();

  function find(id: string): Conversation {
    const conversation = conversations.get(id);
    if (!conversation) throw RequestError.invalidParams(undefined, `Session ${id} is not open.`);
    return conversation;
  }

  async function close(id: string): Promise<void> {
    const conversation = conversations.get(id);
    conversations.delete(id);
    await conversation?.close();
  }

  async function open({ cwd, mcpServers }: NewSessionRequest, editor: AgentContext, resume?: string) {
    const given = (defaults.settings?.mcp_config as string[] | undefined) ?? [];
    const settings =
      mcpServers.length > 0
        ? { ...defaults.settings, mcp_config: [...given, mcpConfigOf(mcpServers)] }
        : defaults.settings;
    if (resume) await close(resume);
    const session = await openSession(connection, {
      workspace: cwd,
      trust: defaults.trust,
      settings,
      resume,
      exclusive: true,
      attended: true,
    });
    const conversation = await converse(session, editor, { workspace: session.opened.workspace, markdown });
    conversations.set(session.opened.id, conversation);
    // The editor knows the session only once it has this answer.
    setTimeout(() => conversation.listCommands().catch(() => {}));
    return { sessionId: session.opened.id, modes: conversation.modes };
  }

  const { initialize, session } = methods.agent;
  return agent({ name: "snaffle" })
    .onRequest(initialize, () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: "snaffle", version },
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { image: true, embeddedContext: true },
        mcpCapabilities: { http: true, sse: true },
        sessionCapabilities: { list: {}, close: {} },
      },
    }))
    .onRequest(session.new, ({ params, client }) => plainly(() => open(params, client)))
    .onRequest(session.load, ({ params, client }) =>
      plainly(async () => ({ modes: (await open(params, client, params.sessionId)).modes })),
    )
    .onRequest(session.prompt, ({ params }) =>
      plainly(async () => ({ stopReason: await find(params.sessionId).prompt(params.prompt) })),
    )
    .onRequest(session.setMode, ({ params }) => plainly(() => find(params.sessionId).setMode(params.modeId)))
    .onRequest(session.close, ({ params }) => close(params.sessionId))
    .onRequest(session.list, ({ params }) =>
      plainly(async () => {
        if (!/^\d*$/.test(params.cursor ?? "")) throw RequestError.invalidParams(undefined, "That is no cursor.");
        const end = Number(params.cursor ?? 0) + PAGE;
        const stored = await connection.call("sessions.list", { workspace: params.cwd ?? undefined, limit: end + 1 });
        const own = stored.slice(end - PAGE, end).filter(({ parent }) => !parent);
        return {
          nextCursor: stored.length > end ? String(end) : undefined,
          sessions: own.map(({ id, workspace, title, updatedAt }) => ({
            sessionId: id,
            cwd: workspace,
            title,
            updatedAt: new Date(updatedAt).toISOString(),
          })),
        };
      }),
    )
    .onNotification(session.cancel, ({ params }) => conversations.get(params.sessionId)?.cancel());
}
