// Weights from Hugging Face. A file grows under another name, and takes its own once its checksum is right.
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { basename, dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf, UserError } from "../../base/errors.ts";
import { send } from "../../base/fetch.ts";
import { networkOf } from "../../base/http.ts";
import { chooseFiles, isWeights, type Source } from "./choice.ts";
import { bar, type Job } from "./job.ts";

const SILENCE_MS = 60_000;
const MOST_REDIRECTS = 5;
/** Tries in a row that get no further. */
const ATTEMPTS = 4;

export interface HubFile {
  path: string;
  size: number;
  sha256: string;
}

export const hubOf = ({ api }: Job): string => (api.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");

async function get(job: Job, path: string, range?: string): Promise<IncomingMessage> {
  const { api, signal } = job;
  if (!/^https?:\/\/./.test(hubOf(job))) throw new UserError("HF_ENDPOINT must start with https:// or http://.");
  let url = new URL(hubOf(job) + path);
  const { origin } = url;
  for (let redirects = 0; ; redirects++) {
    // The hub sends us on to a store, which must not see the token.
    const token = url.origin === origin && api.env.HF_TOKEN?.trim();
    const headers = { ...(range && { range }), ...(token && { authorization: `Bearer ${token}` }) };
    const response = await send(url, { headers, signal, timeout: SILENCE_MS }, networkOf(api));
    const status = response.statusCode!;
    if (status < 300) return response;
    response.destroy();
    if ([401, 403, 404].includes(status))
      throw new UserError(
        `${url.host} answers ${status} for ${path.split("?")[0]}. Check the name. A private or gated model needs HF_TOKEN, and HF_ENDPOINT names a mirror.`,
      );
    if (!response.headers.location || redirects === MOST_REDIRECTS) throw new Error(`status ${status}`);
    url = new URL(response.headers.location, url);
  }
}

function failure(job: Job, error: unknown, remedy: string): unknown {
  if (job.signal.aborted || error instanceof UserError) return error;
  return new UserError(`The download from ${hubOf(job)} failed: ${messageOf(error) || codeOf(error)}. ${remedy}`);
}

export async function findFiles(job: Job, { repository, tag }: Source): Promise<HubFile[]> {
  type Listed = { path: string; size: number; lfs?: { oid: string } };
  const listed = await get(job, `/api/models/${repository}/tree/main?recursive=true`)
    .then(async (response) => ((await json(response)) as Listed[]).filter(({ path }) => isWeights(path)))
    .catch((error: unknown) => {
      throw failure(job, error, "Check the network, or name a file that you have: local/PATH.gguf.");
    });
  // Names and checksums become paths here.
  const files = listed
    .map(({ path, size, lfs }) => ({ path, size, sha256: lfs?.oid ?? "" }))
    .filter(({ path, sha256 }) => /^(\w[\w.+-]*\/)*\w[\w.+-]*$/.test(path) && /^[\da-f]{64}$/.test(sha256));
  const paths = files.map(({ path }) => path);
  const chosen = chooseFiles(paths, tag).map((path) => files[paths.indexOf(path)]!);
  if (chosen.length > 0) return chosen;
  throw new UserError(
    files.length === 0
      ? `${repository} has no GGUF file. Repositories that have one mostly end in -GGUF.`
      : `Choose a file, as in local/${repository}:FILE. It has ${paths.slice(0, 40).join(", ")}.`,
  );
}

/** The checksum is in the name, so a file that has been replaced on the hub is never resumed from the old one. */
const partialOf = (folder: string, { path, sha256 }: HubFile) => join(folder, `${path}.${sha256.slice(0, 12)}.part`);
const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export const bytesLeft = (folder: string, file: HubFile): number =>
  existsSync(join(folder, file.path)) ? 0 : Math.max(0, file.size - sizeOf(partialOf(folder, file)));

export async function download(job: Job, { repository }: Source, file: HubFile, folder: string): Promise<void> {
  const { signal } = job;
  const partial = partialOf(folder, file);
  if (existsSync(join(folder, file.path))) return;
  mkdirSync(dirname(partial), { recursive: true });
  const show = bar(job, `Downloading ${basename(file.path)}`, file.size);

  let furthest = 0;
  for (let failures = 0, had = sizeOf(partial); had < file.size; had = sizeOf(partial)) {
    furthest = Math.max(furthest, had);
    try {
      const response = await get(job, `/${repository}/resolve/main/${file.path}`, had ? `bytes=${had}-` : undefined);
      // A server that ignores the range sends it all.
      const start = response.statusCode === 206 ? had : 0;
      const output = createWriteStream(partial, { flags: start ? "a" : "w" });
      response.on("data", () => {
        show(start + output.bytesWritten);
        // No more is taken than was agreed to. The checksum then deletes it.
        if (start + output.bytesWritten > file.size) response.destroy();
      });
      await pipeline(response, output, { signal });
      if (sizeOf(partial) < file.size) throw new Error("it ended early");
    } catch (error) {
      failures = sizeOf(partial) > furthest ? 0 : failures + 1;
      if (failures === ATTEMPTS || signal.aborted || error instanceof UserError)
        throw failure(job, error, "Try again: it goes on from where it stopped.");
      await sleep(failures ** 2 * 500, undefined, { signal });
    }
  }

  job.status(`Checking ${basename(file.path)}`);
  const hash = createHash("sha256");
  await pipeline(createReadStream(partial, { highWaterMark: 2 ** 20 }), hash, { signal });
  if ((hash.read() as Buffer).toString("hex") === file.sha256) return renameSync(partial, join(folder, file.path));
  rmSync(partial);
  throw new UserError(`${file.path} does not match its checksum, so it was deleted. Try again.`);
}
