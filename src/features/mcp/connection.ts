// One live connection to a server. Loading this loads the MCP library, so it waits until a server is needed.
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import {
  Client,
  isJSONRPCRequest,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { version } from "../../../package.json";
import { formatMs } from "../../base/duration.ts";
import { UserError } from "../../base/errors.ts";
import { unlessAborted, within } from "../../base/wait.ts";
import type { Declared } from "../../config/mcp.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { ToolContext } from "../../plugin/tool.ts";
import { needsSandbox, startConfined } from "./confine.ts";
import { elicit } from "./elicit.ts";
import { serverFetch } from "./http.ts";
import { resolveLaunch } from "./launch.ts";
import { fetchCatalogue } from "./listing.ts";
import { startServer, stdioTransport } from "./stdio.ts";

export type Connection = Awaited<ReturnType<typeof connect>>;
export type Work<Value> = (client: Client, options: RequestOptions) => Promise<Value>;
export type Caller = Pick<ToolContext, "signal"> & Partial<Pick<ToolContext, "progress">>;

export interface Listener {
  /** Ends an attempt to connect. */
  signal: AbortSignal;
  onChanged(): void;
  onLost(fault: Error): void;
}

const NEVER_MS = 2 ** 31 - 1;
const statusOf = (error: unknown) => (error instanceof SdkHttpError ? error.status : 0);

/** The library would go on waiting for an answer whose stream has ended. It ignores a second answer. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    const onRequestStreamEnd = () => {
      options?.onRequestStreamEnd?.();
      const error = { code: -32603, message: "The connection ended before it answered, so the outcome is unknown." };
      if (isJSONRPCRequest(message)) setImmediate(() => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error }));
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

export async function connect(api: PluginApi, declared: Declared, { signal, onChanged, onLost }: Listener) {
  const launch = await resolveLaunch(api, declared);
  const { url, startMs, callMs } = launch;
  const questions = new Set<AbortController>();
  let fault: Error | undefined;
  let transport: Transport;
  const isConfined = !url && declared.unwatched && (await needsSandbox(api, launch));
  const start = () => (isConfined ? startConfined(api, launch) : startServer(launch));

  async function open(way: "usual" | "sse" | "modern"): Promise<Client> {
    signal.throwIfAborted();
    fault = undefined;
    const changes = { autoRefresh: false, debounceMs: 0, onChanged };
    const client = new Client(
      { name: "snaffle", version },
      {
        capabilities: { roots: {}, elicitation: { form: { applyDefaults: true }, url: {} } },
        listChanged: { tools: changes, prompts: changes },
        versionNegotiation: { mode: way === "modern" ? "auto" : "legacy" },
        logger: {},
      },
    );
    client.setRequestHandler("roots/list", () => ({
      roots: [api.places.workspace, ...api.settings.permissions.add_dirs].map((path) => ({
        uri: pathToFileURL(path).href,
        name: basename(path),
      })),
    }));
    client.setRequestHandler("elicitation/create", ({ params }, { mcpReq }) => {
      const question = new AbortController();
      questions.add(question);
      const withdrawn = AbortSignal.any([mcpReq.signal, question.signal]);
      return elicit(api, declared.name, params, withdrawn).finally(() => questions.delete(question));
    });
    const Remote = way === "sse" ? SSEClientTransport : HttpTransport;
    const own = (transport = url
      ? new Remote(url, { fetch: serverFetch(api, declared.name, launch, url) })
      : stdioTransport(await start(), (error) => own === transport && (fault ??= error)));
    try {
      await unlessAborted(client.connect(own, { timeout: NEVER_MS }), signal, startMs);
      return client;
    } catch (error) {
      const cause = fault ?? error;
      await own.close();
      throw cause;
    }
  }

  // Most servers begin with `initialize`. Older remote ones speak only SSE, and the newest have no such request.
  const client = await open(launch.type === "sse" ? "sse" : "usual").catch((error: unknown) => {
    const isRefused = [400, 404, 405].includes(statusOf(error));
    if (!isRefused && !(error instanceof ProtocolError)) throw error;
    return open("modern")
      .catch(() => (isRefused && !launch.type ? open("sse") : Promise.reject(error)))
      .catch(() => Promise.reject(error));
  });
  client.onclose = () => onLost((fault ??= new UserError("The connection has closed.")));
  // The older transport's session ends with its stream.
  client.onerror = (error) => error instanceof SseError && onLost((fault ??= error));

  /** The clock starts anew at each sign of progress, and stands while the user is being asked. */
  async function request<Value>(work: Work<Value>, { signal: stop, progress }: Caller): Promise<Value> {
    const controller = new AbortController();
    const silent = new UserError(
      `It gave no answer for ${formatMs(callMs)}. To wait longer, set tool_timeout_sec in ${declared.source}.`,
    );
    const timer = setTimeout(() => (questions.size > 0 ? timer.refresh() : controller.abort(silent)), callMs);
    try {
      return await work(client, {
        signal: AbortSignal.any([stop, controller.signal]),
        timeout: NEVER_MS,
        onprogress({ progress: done, total, message }) {
          timer.refresh();
          progress?.(`${message ?? (total ? `${done} of ${total}` : done)}\n`);
        },
      });
    } catch (error) {
      throw controller.signal.reason ?? fault ?? error;
    } finally {
      clearTimeout(timer);
      if (stop.aborted) for (const question of questions) question.abort();
    }
  }

  return {
    request,
    catalogue: () =>
      fetchCatalogue(client, declared.name, launch).catch((error: unknown) => Promise.reject(fault ?? error)),
    /** The server has forgotten us, and so has not acted. The standard says 404, and many servers say 400. */
    isForgotten: (error: unknown) => transport.sessionId !== undefined && [400, 404].includes(statusOf(error)),
    /** The server itself has refused this one request. */
    isRefusal: (error: unknown) =>
      error instanceof ProtocolError || (error instanceof SdkError && error.code === SdkErrorCode.InvalidResult),
    async close(): Promise<void> {
      client.onclose = undefined;
      if (transport instanceof StreamableHTTPClientTransport)
        await within(500, transport.terminateSession()).catch(() => {});
      await transport.close();
    },
  };
}
