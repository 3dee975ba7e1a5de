// Lists and reads the workspace, a folder or a file at a time.
import { constants, existsSync } from "node:fs";
import { open, readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { codeOf, UserError } from "../../../base/errors.ts";
import { isWithin, realPath } from "../../../base/files.ts";
import { mediaKind } from "../../../features/files/media/kind.ts";
import { completePath } from "../../../host/paths.ts";
import type { FileContent } from "../../../protocol/groups/workspace.ts";
import type { Onlooker } from "./onlooker.ts";

const MOST_TEXT_BYTES = 2 ** 19;
const MOST_PICTURE_BYTES = 10 * 2 ** 20;

/** Works on the path's real place, unless that is outside the workspace or private. */
async function at<Value>({ places, exec }: Onlooker, path: string, work: (real: string) => Promise<Value>) {
  try {
    const real = realPath(resolve(places.workspace, path));
    if (!isWithin(real, places.workspace)) throw new UserError(`${path} leads out of the workspace.`);
    if (exec.boundary.accessTo(real) === "hidden") throw new UserError(`${path} is private, so it is not shown.`);
    return await work(real);
  } catch (error) {
    const code = codeOf(error);
    if (error instanceof UserError || !code) throw error;
    throw new UserError(code === "ENOENT" ? `${path} is not there any more.` : `${path} cannot be read (${code}).`);
  }
}

export const list = (onlooker: Onlooker, path: string, limit: number) =>
  at(onlooker, path, async (folder) => {
    const [folders, files]: [string[], string[]] = [[], []];
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      if (entry.name === ".git") continue;
      const isFolder = entry.isDirectory() || (entry.isSymbolicLink() && existsSync(join(folder, entry.name, "/")));
      if (isFolder) folders.push(`${entry.name}/`);
      else files.push(entry.name);
    }
    const names = [...folders.sort(), ...files.sort()];
    return { names: names.slice(0, limit), more: Math.max(0, names.length - limit) };
  });

export const find = async ({ places }: Onlooker, query: string): Promise<string[]> =>
  (await completePath(places, query.replace(/^[~.]*\/+/, ""))).filter((path) => !path.endsWith("/"));

export const read = (onlooker: Onlooker, path: string) =>
  at(onlooker, path, async (real): Promise<FileContent> => {
    // A pipe must not hold up the daemon.
    const file = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const stat = await file.stat();
      if (!stat.isFile()) throw new UserError(`${path} is not a regular file.`);
      const { buffer, bytesRead } = await file.read(Buffer.alloc(MOST_TEXT_BYTES), 0, MOST_TEXT_BYTES, 0);
      const [start, bytes] = [buffer.subarray(0, bytesRead), stat.size];
      // The browser goes by the bytes, whichever kind of picture they are said to be.
      if (mediaKind(start) === "picture" && bytes <= MOST_PICTURE_BYTES)
        return { type: "picture", bytes, base64: await file.readFile("base64") };
      if (start.includes(0)) return { type: "binary", bytes };
      const text = new TextDecoder().decode(start);
      // Cut by a masker, which holds back what may be half a secret.
      const cut = bytes > bytesRead;
      return { type: "text", bytes, cut, text: cut ? onlooker.secrets.masker()(text) : onlooker.secrets.mask(text) };
    } finally {
      await file.close();
    }
  });
