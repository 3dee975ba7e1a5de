import { closeSync, constants, openSync } from "node:fs";
import { codeOf, UserError } from "./errors.ts";
import { shortHash } from "./ids.ts";

export type Release = () => void;

/** macOS takes a `flock` as it opens a file. Node passes the flag on but has no name for it. */
const O_EXLOCK = 0x20;

/**
 * Takes the lock that belongs to a real path, or gives `undefined` while another process has it.
 * The kernel holds the lock, so it ends with its process however that ends.
 */
export async function tryLock(path: string): Promise<Release | undefined> {
  try {
    return process.platform === "linux" ? await bindName(path) : lockFile(`${path}.lock`);
  } catch (error) {
    if (codeOf(error) === "EADDRINUSE" || codeOf(error) === "EAGAIN") return undefined;
    throw error;
  }
}

/** Runs `work` while no other process does so for the same path. */
export async function withLock<Value>(path: string, work: () => Value | Promise<Value>): Promise<Value> {
  for (let attempt = 0; attempt < 1000; attempt++) {
    const release = await tryLock(path);
    if (!release) {
      await new Promise((wake) => setTimeout(wake, 5 + Math.random() * 50));
      continue;
    }
    try {
      return await work();
    } finally {
      release();
    }
  }
  throw new UserError(`Another snaffle has been writing ${path} for half a minute. End it and try again.`);
}

function bindName(path: string): Promise<Release> {
  const name = `\0snaffle/${shortHash(path)}/${shortHash(`/${path}`)}`;
  return new Promise((resolve, reject) => {
    const server = process.getBuiltinModule("node:net").createServer((socket) => socket.destroy());
    server
      .on("error", reject)
      .listen({ path: name, exclusive: true }, () => resolve(() => server.close()))
      .unref();
  });
}

function lockFile(path: string): Release {
  const file = openSync(path, constants.O_CREAT | constants.O_RDWR | constants.O_NONBLOCK | O_EXLOCK, 0o600);
  return () => closeSync(file);
}
