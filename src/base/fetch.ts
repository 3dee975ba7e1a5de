// `fetch` for libraries that take one, by way of the user's proxy and certificate authorities.
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { codeOf, messageOf, UserError } from "./errors.ts";
import { isCertificateError, type Network, openRequest } from "./http.ts";

/** It sends only text and follows no redirect. An error names the origin alone, since a path may hold a token. */
export const fetchVia =
  (network: Network) =>
  async (address: string | URL, { method, headers, body, signal }: RequestInit = {}): Promise<Response> => {
    const url = new URL(address);
    const all = { "user-agent": "snaffle", ...Object.fromEntries(new Headers(headers)) };
    const request = await openRequest(url, { method, headers: all, signal: signal ?? undefined }, network);
    request.on("error", () => {}).end(body?.toString());
    const [response] = (await once(request, "response").catch((error: unknown) => {
      const remedy = isCertificateError(error) ? " To trust its certificate authority, set ca_file." : "";
      throw new UserError(`${url.origin} cannot be reached (${messageOf(error) || codeOf(error)}).${remedy}`);
    })) as [IncomingMessage];
    const { statusCode: status = 0, headersDistinct } = response;
    const stream = [204, 205, 304].includes(status) ? void response.resume() : Readable.toWeb(response);
    const pairs = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
      values.map((each): [string, string] => [name, each]),
    );
    return new Response(stream as ReadableStream | undefined, { status, headers: pairs });
  };
