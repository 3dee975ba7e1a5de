// The code that a definition names. It runs with rights that commands lack, so what was approved is known by a digest.
import { existsSync, mkdtempSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UserError } from "../../base/errors.ts";
import { digest } from "../../base/ids.ts";
import { type Files, readFolder, writeFolder } from "../../config/copy.ts";
import type { Table } from "../../config/layers.ts";
import { makePrivateFolder } from "../../config/places.ts";
import { scriptsIn } from "../../config/programs.ts";
import type { Rights } from "../service.ts";

function filesOf(path: string): Files {
  const files = readFolder(path);
  const module = files.get("");
  if (module && /\.m?js$/.test(path)) return new Map([["plugin.mjs", module]]);
  if (module) throw new UserError(`${path} is not a snaffle plugin, which is a folder or an .mjs file.`);
  return files;
}

const digestOf = (files: Files) =>
  digest([...files].map(([name, { bytes }]) => `${name}\0${digest(bytes)}`).join("\0"));

export const extensionAt = (path: string): Rights["extensions"][number] => ({ path, digest: digestOf(filesOf(path)) });

/** An extension runs from a copy in the home, where no command can change it. */
export function installed(home: string, extension: Rights["extensions"][number]): { name: string; root: string } {
  const root = join(home, "plugins/.agents", extension.digest);
  if (!existsSync(root)) {
    const files = filesOf(extension.path);
    if (digestOf(files) !== extension.digest)
      throw new UserError(`${extension.path} has changed since you approved it. See \`snaffle agents approve\`.`);
    makePrivateFolder(dirname(root));
    const draft = mkdtempSync(`${root}-`);
    writeFolder(draft, files);
    renameSync(draft, root);
  }
  return { name: basename(extension.path).replace(/\.m?js$/, ""), root };
}

/** Of the scripts that a server's command line names. */
export const scriptsDigest = (server: Table, folders: string[]): string =>
  digest(folders.flatMap((workspace) => scriptsIn(server, { workspace })).join("\n"));
