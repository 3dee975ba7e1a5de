// One request and its whole answer, within a time and a size.
import type { IncomingMessage } from "node:http";
import { pipeline } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { readAtMost } from "../../base/bytes.ts";
import { send, type Sending, unreachable } from "../../base/fetch.ts";
import type { Network } from "../../base/http.ts";

const MOST_SECONDS = 30;
const MOST_MEGABYTES = 10;
const HEADERS = { "user-agent": "Mozilla/5.0 (compatible; snaffle)", "accept-encoding": "gzip, br" };
const UNPACKERS = new Map([
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

export interface Download {
  status: number;
  type: string;
  /** Where it redirects to. The body is then left unread. */
  location?: string;
  bytes: Buffer;
}

type Options = Sending & { signal: AbortSignal; autoSelectFamily?: boolean };

export async function download(url: URL, options: Options, network: Network): Promise<Download> {
  const deadline = AbortSignal.timeout(MOST_SECONDS * 1000);
  const signal = AbortSignal.any([options.signal, deadline]);
  let response: IncomingMessage | undefined;
  try {
    response = await send(url, { ...options, headers: { ...HEADERS, ...options.headers }, signal }, network);
    const { statusCode: status = 0, headers } = response;
    const location = status >= 300 && status < 400 ? headers.location : undefined;
    const bytes = location ? Buffer.alloc(0) : await bodyOf(response);
    // A body that ends with its connection looks whole when we cut it off.
    signal.throwIfAborted();
    return { status, type: headers["content-type"] ?? "", location, bytes };
  } catch (error) {
    throw unreachable(url, deadline.aborted ? `it took over ${MOST_SECONDS} s` : error);
  } finally {
    response?.destroy();
  }
}

async function bodyOf(response: IncomingMessage): Promise<Buffer> {
  const unpack = UNPACKERS.get(response.headers["content-encoding"]?.toLowerCase() ?? "");
  const bytes = await readAtMost(unpack ? pipeline(response, unpack(), () => {}) : response, MOST_MEGABYTES * 2 ** 20);
  if (!bytes) throw new Error(`the answer is over ${MOST_MEGABYTES} MB`);
  return bytes;
}
