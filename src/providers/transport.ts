// One HTTP exchange with a model service.
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { createParser } from "eventsource-parser";
import { codeOf, UserError } from "../base/errors.ts";
import { type Network, openRequest } from "../base/http.ts";
import { parseJson } from "../base/json.ts";
import { head } from "../base/text.ts";
import type { Answer, Reader } from "./wire.ts";

const CONNECT_MS = 8000;
/** How long a server has to end its response after the terminal event, for the connection to be used again. */
const DRAIN_MS = 5000;
const LONGEST_ERROR = 64 * 1024;
const LONGEST_DOCUMENT = 64 * 1024 * 1024;
/** Of events, which are about a hundred times the size of their text. */
const MOST_STREAMED_MEGABYTES = 256;

/** What went wrong, as it arrived. `faults.ts` makes sense of it. */
export class Failure extends Error {
  /** `refused`: an error status, or an error inside the stream. `foreign`: not this API at all. */
  readonly kind: "refused" | "foreign" | "cut" | "silent" | "unconnected" | "socket";
  readonly status?: number;
  readonly headers?: IncomingHttpHeaders;

  constructor(kind: Failure["kind"], text = "", more: Pick<Failure, "status" | "headers" | "cause"> = {}) {
    super(text, { cause: more.cause });
    this.kind = kind;
    this.status = more.status;
    this.headers = more.headers;
  }
}

/** An error that the service reports inside a stream that began well. */
export const streamFailure = (error: unknown): Failure => new Failure("refused", JSON.stringify({ error }));

/** The reply is unusable, and asking again may give a good one. */
export const stoppedWith = (reason?: string): Failure => streamFailure({ message: `the reply stopped with ${reason}` });

export interface Exchange {
  url: URL;
  headers: Record<string, string>;
  /** With a body it is a POST. */
  body?: Buffer[];
  network: Network;
  silenceMs: number;
  signal?: AbortSignal;
  onSent?(): void;
}

interface Consumer<Value> {
  /** A value ends the exchange before the response ends. */
  take(text: string): Value | undefined;
  end(response: IncomingMessage): Value;
}

async function exchange<Value>(options: Exchange, consumer: Consumer<Value>): Promise<Value> {
  const { url, body, signal, silenceMs } = options;
  const headers: Record<string, string | number> = { "user-agent": "snaffle", ...options.headers };
  if (body) {
    headers["content-type"] = "application/json";
    headers["content-length"] = body.reduce((sum, bytes) => sum + bytes.length, 0);
  }
  signal?.throwIfAborted();
  const request = await openRequest(url, { method: body ? "POST" : "GET", headers }, options.network);

  return new Promise((resolve, reject) => {
    let settled = false;
    let answered = false;
    let timer = setTimeout(() => fail(new Failure("unconnected")), CONNECT_MS);
    const abort = () => fail(signal!.reason);

    function settle(value: Value | Promise<Value>): void {
      settled = true;
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      resolve(value);
    }
    function fail(error: unknown): void {
      if (!settled) reject(error);
      settle(undefined as never);
      request.destroy();
    }
    function onConnected(): void {
      clearTimeout(timer);
      if (!settled) timer = setTimeout(() => fail(new Failure("silent")), silenceMs);
    }

    function onResponse(response: IncomingMessage): void {
      answered = true;
      timer.refresh();
      const reader = response.statusCode! < 300 ? consumer : refusalReader();
      response.setEncoding("utf8");
      response.on("error", (cause) => fail(new Failure("cut", "", { cause })));
      response.on("data", (text: string) => {
        if (settled) return;
        timer.refresh();
        try {
          const value = reader.take(text);
          if (value === undefined) return;
          settle(value);
          response.socket?.unref();
          timer = setTimeout(() => request.destroy(), DRAIN_MS).unref();
        } catch (error) {
          fail(error);
        }
      });
      response.on("end", () => {
        if (settled) return clearTimeout(timer);
        try {
          settle(reader.end(response));
        } catch (error) {
          fail(error);
        }
      });
    }

    request.on("socket", (socket) => (socket.connecting ? socket.once("connect", onConnected) : onConnected()));
    request.on("response", onResponse);
    request.on("error", (cause) => {
      if (settled) return;
      // The server closed a kept connection as we took it up. That says nothing about the service.
      const stale = request.reusedSocket && !answered && /^(ECONNRESET|EPIPE)$/.test(codeOf(cause) ?? "");
      if (stale) settle(exchange(options, consumer));
      else fail(new Failure(answered ? "cut" : "socket", "", { cause }));
    });
    if (signal?.aborted) return abort();
    signal?.addEventListener("abort", abort);
    for (const bytes of body ?? []) request.write(bytes);
    request.end(() => settled || options.onSent?.());
  });
}

function refusalReader(): Consumer<never> {
  let text = "";
  return {
    take: (more) => void (text = head(text + more, LONGEST_ERROR)),
    end({ statusCode: status, headers }) {
      throw new Failure("refused", text, { status, headers });
    },
  };
}

/** Sends a request, and gives its server-sent events to `reader`. */
export function streamAnswer(options: Exchange, reader: Reader<never>): Promise<Answer> {
  let answer: Answer | undefined;
  /** What came, for as long as none of it was an event. */
  let other: string | undefined = "";
  let size = 0;
  const parser = createParser({
    onEvent({ data }) {
      other = undefined;
      if (answer || !data) return;
      if (data === "[DONE]") return void (answer = reader.end?.(true));
      const event = parseJson(data) as { error?: unknown } | undefined;
      if (typeof event !== "object" || event === null) throw new Failure("cut", "an event is not JSON");
      if (event.error) throw streamFailure(event.error);
      answer = reader.read(event as never) ?? undefined;
    },
  });
  return exchange(options, {
    take(text) {
      if ((size += text.length) > MOST_STREAMED_MEGABYTES * 2 ** 20)
        throw new UserError(
          `The model's reply went on past ${MOST_STREAMED_MEGABYTES} MB, and was stopped. Check its server.`,
        );
      if (other !== undefined && other.length < LONGEST_ERROR) other += text;
      parser.feed(text);
      return answer;
    },
    end({ headers }) {
      if (other?.trim() && !/^\s*(:|data:|event:)/.test(other)) throw new Failure("foreign", other, { headers });
      answer ??= reader.end?.(false);
      if (!answer) throw new Failure("cut");
      return answer;
    },
  });
}

/** Sends a request whose response is one JSON document. */
export function fetchJson<Document>(options: Exchange): Promise<Document> {
  let text = "";
  return exchange(options, {
    take(more) {
      text += more;
      if (text.length > LONGEST_DOCUMENT) throw new Failure("foreign");
      return undefined;
    },
    end({ headers }) {
      const document = parseJson(text);
      if (typeof document !== "object" || document === null) throw new Failure("foreign", text, { headers });
      return document as Document;
    },
  });
}
