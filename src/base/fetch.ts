// Requests by way of the user's proxy and certificate authorities, but for those to a model.
import { once } from "node:events";
import type { IncomingMessage, RequestOptions } from "node:http";
import { Readable } from "node:stream";
import { codeOf, messageOf, UserError } from "./errors.ts";
import { isCertificateError, type Network, openRequest } from "./http.ts";

export type Sending = RequestOptions & { body?: string };

/** Gives the response once its headers have come. It follows no redirect. */
export async function send(url: URL, { body, ...options }: Sending, network: Network): Promise<IncomingMessage> {
  const headers = { "user-agent": "snaffle", ...options.headers };
  const request = await openRequest(url, { ...options, headers }, network);
  request.on("error", () => {}).on("timeout", () => request.destroy(new Error("it has gone silent")));
  // A request that is still waiting for its proxy does not report its own signal.
  const [response] = await once(request.end(body), "response", { signal: options.signal });
  return response as IncomingMessage;
}

/** Why `send` failed, for people. It names the origin alone, since a path may hold a token. */
export function unreachable({ origin }: URL, error: unknown): UserError {
  const remedy = isCertificateError(error) ? " To trust its certificate authority, set ca_file." : "";
  return new UserError(`The request to ${origin} failed: ${messageOf(error) || codeOf(error)}.${remedy}`);
}

/** `fetch`, for libraries that take one. It sends only text. */
export const fetchVia =
  (network: Network) =>
  async (address: string | URL, { method, headers, body, signal }: RequestInit = {}): Promise<Response> => {
    const url = new URL(address);
    const options = { method, headers: Object.fromEntries(new Headers(headers)), signal: signal ?? undefined };
    const response = await send(url, { ...options, body: body?.toString() }, network).catch((error: unknown) => {
      throw unreachable(url, error);
    });
    const { statusCode: status = 0, headersDistinct } = response;
    const stream = [204, 205, 304].includes(status) ? void response.resume() : Readable.toWeb(response);
    const pairs = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
      values.map((each): [string, string] => [name, each]),
    );
    return new Response(stream as ReadableStream | undefined, { status, headers: pairs });
  };
