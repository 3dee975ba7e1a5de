// The protocol as JSON-RPC 2.0, over any channel that carries whole messages.
import { messageOf, UsageError, UserError } from "../base/errors.ts";
import { didYouMean } from "../base/nearest.ts";
import { oneLine } from "../base/text.ts";
import { problemsWith } from "../base/validate.ts";
import type { Host } from "../host/host.ts";
import { ERROR_CODES, ProtocolError } from "../protocol/errors.ts";
import { type Connection, type MethodName, METHODS } from "../protocol/methods.ts";
import { MOST_MESSAGE_MEGABYTES, type RpcId, type RpcMessage, UPDATE_METHOD } from "../protocol/rpc.ts";
import type { Log } from "./log.ts";

export interface Channel {
  /** What the client sends. `undefined` stands for a message that was too long. */
  incoming: AsyncIterable<string | undefined>;
  send(message: string): void;
  /** While too much waits to be sent: settles once there is room, or the client has gone. */
  congestion(): Promise<void> | undefined;
}

const MOST_IN_BATCH = 100;
/** A client with this many calls unanswered is not read from until one ends. */
const MOST_IN_FLIGHT = 1000;

/** Serves one client until it has no more to say, and its calls are answered. */
export async function serveRpc(host: Host, channel: Channel, log: Log): Promise<void> {
  const connection = host.connect(channel.congestion);
  const send = (message: RpcMessage | RpcMessage[]) => channel.send(JSON.stringify(message));
  connection.listen((params) => send({ jsonrpc: "2.0", method: UPDATE_METHOD, params }));

  const inFlight = new Set<Promise<unknown>>();
  try {
    for await (const text of channel.incoming) {
      if (text?.trim() === "") continue;
      const answering = answerText(text, connection, log)
        .then((answer) => answer && send(answer))
        .finally(() => inFlight.delete(answering));
      inFlight.add(answering);
      if (inFlight.size >= MOST_IN_FLIGHT) await Promise.race(inFlight);
      await channel.congestion();
    }
  } catch (error) {
    log({ level: "debug", layer: "rpc", text: `A client's connection broke: ${messageOf(error)}` });
  }
  await Promise.all(inFlight);
  connection.close();
}

export const failure = (id: RpcId, code: number, message: string): RpcMessage => ({
  jsonrpc: "2.0",
  id,
  error: { code, message },
});

async function answerText(
  text: string | undefined,
  connection: Connection,
  log: Log,
): Promise<RpcMessage | RpcMessage[] | undefined> {
  if (text === undefined)
    return failure(null, ERROR_CODES.invalidRequest, `The message is over ${MOST_MESSAGE_MEGABYTES} MB.`);
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch (error) {
    return failure(null, ERROR_CODES.parse, `The message is not JSON: ${messageOf(error)}`);
  }
  if (!Array.isArray(parsed)) return answerRequest(parsed, connection, log);
  if (parsed.length === 0 || parsed.length > MOST_IN_BATCH)
    return failure(null, ERROR_CODES.invalidRequest, `A batch holds 1 to ${MOST_IN_BATCH} requests.`);
  const answers = (await Promise.all(parsed.map((each) => answerRequest(each, connection, log)))).flatMap(
    (answer) => answer ?? [],
  );
  return answers.length > 0 ? answers : undefined;
}

async function answerRequest(request: unknown, connection: Connection, log: Log): Promise<RpcMessage | undefined> {
  const { jsonrpc, id, method, params = {} } = (request ?? {}) as Partial<RpcMessage>;
  const hasId = id === null || typeof id === "string" || typeof id === "number";
  if (jsonrpc !== "2.0" || typeof method !== "string" || (!hasId && id !== undefined)) {
    return failure(
      hasId ? id : null,
      ERROR_CODES.invalidRequest,
      'A request is {"jsonrpc": "2.0", "id": 1, "method": "…", "params": {…}}.',
    );
  }
  // Only names go to the log. Parameters can hold keys.
  const session = (params as { session?: unknown } | null)?.session;
  const entry = {
    layer: "rpc",
    session: typeof session === "string" ? oneLine(session, 40) : undefined,
    text: oneLine(method, 60),
  } as const;
  // The rhythm of keystrokes says something of a password.
  const level = method === "ping" || method.startsWith("terminal.") ? "debug" : "info";
  const startedAt = Date.now();
  log({ ...entry, level, direction: "in" });
  try {
    const result = await dispatch(connection, method, params);
    log({ ...entry, level, direction: "out", ms: Date.now() - startedAt });
    return hasId ? { jsonrpc: "2.0", id, result } : undefined;
  } catch (error) {
    const code = codeFor(error);
    const detail = code === ERROR_CODES.internal ? String((error as Error).stack) : `error ${code}`;
    log({
      ...entry,
      level: code === ERROR_CODES.internal ? "error" : "warn",
      direction: "out",
      text: `${entry.text}: ${detail}`,
    });
    return hasId ? failure(id, code, messageOf(error)) : undefined;
  }
}

function dispatch(connection: Connection, method: string, params: unknown): Promise<unknown> {
  if (!Object.hasOwn(METHODS, method)) {
    const name = oneLine(method, 60);
    throw new ProtocolError("noSuchMethod", `There is no method "${name}".${didYouMean(name, Object.keys(METHODS))}`);
  }
  const problems = problemsWith(METHODS[method as MethodName].params, params);
  if (problems.length > 0) throw new ProtocolError("invalidParams", problems.map(({ message }) => message).join(" "));
  return connection.call(method as MethodName, params as never);
}

function codeFor(error: unknown): number {
  if (error instanceof ProtocolError) return error.code;
  if (error instanceof UsageError) return ERROR_CODES.invalidParams;
  return error instanceof UserError ? ERROR_CODES.refused : ERROR_CODES.internal;
}
