// First use: say what is missing, ask, and fetch it.
import { existsSync, mkdirSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../base/errors.ts";
import { realPath } from "../../base/files.ts";
import { formatBytes } from "../../base/format.ts";
import { tryLock } from "../../base/lock.ts";
import { folderOf, gibibytes, type Source, weightsOf } from "./choice.ts";
import { bytesLeft, download, findFiles, hubOf } from "./hub.ts";
import type { Job } from "./job.ts";
import { install, type Runtime, VERSION } from "./runtime.ts";

const SPARE_BYTES = 200e6;

export async function obtain(job: Job, source: Source, runtime: Runtime): Promise<void> {
  const { api, signal } = job;
  const [home, folder] = [dirname(runtime.folder), folderOf(api, source)];
  const files = weightsOf(api, source) ? [] : await findFiles(job, source);
  const wanted = [
    ...(existsSync(runtime.folder) ? [] : [{ what: `node-llama-cpp ${VERSION} from npm`, bytes: runtime.bytes }]),
    ...files.map((file) => ({
      what: `${source.repository}/${file.path} from ${new URL(hubOf(job)).host}`,
      bytes: bytesLeft(folder, file),
    })),
  ];
  const list = wanted.map(({ what, bytes }) => `${what} (${formatBytes(bytes)})`).join(" and ");
  const tooBig = files.reduce((sum, { size }) => sum + size, 0) > gibibytes() * 2 ** 30;
  await consent(
    job,
    `The built-in model needs ${list}, in ${home}.${tooBig ? " That is more than this machine's memory." : ""}`,
  );

  mkdirSync(home, { recursive: true });
  const { bavail, bsize } = statfsSync(home);
  const needed = wanted.reduce((sum, { bytes }) => sum + bytes, SPARE_BYTES);
  if (needed > bavail * bsize)
    throw new UserError(
      `The built-in model needs ${formatBytes(needed)} in ${home}, which has ${formatBytes(bavail * bsize)} free. Make room, or link that folder to another disk.`,
    );

  let release;
  while (!(release = await tryLock(realPath(home)))) {
    job.status("Waiting for another download");
    await sleep(250, undefined, { signal });
  }
  try {
    if (!existsSync(runtime.folder)) await install(job, runtime);
    for (const file of files) await download(job, source, file, folder);
  } finally {
    release();
  }
}

async function consent({ api, signal }: Job, reason: string): Promise<void> {
  if (api.settings.local?.download || api.env.SNAFFLE_LOCAL_DOWNLOAD === "1") return api.note(reason);
  const choices = [
    { id: "download", label: "Download", detail: "once; after that it works offline" },
    { id: "cancel", label: "Not now" },
  ];
  const answer = await api.ask({ kind: "choice", title: "Download the built-in model?", reason, choices }, signal);
  if (answer?.choice === "download") return;
  throw new UserError(
    answer
      ? "Nothing was downloaded."
      : `${reason} To agree, start snaffle in a terminal, or give the run SNAFFLE_LOCAL_DOWNLOAD=1.`,
  );
}
