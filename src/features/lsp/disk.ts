// Finds the files that have changed since a server last heard, as after a command.
import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { attempt } from "../../base/attempt.ts";
import { languageOf, type Spec } from "./config.ts";

const PROJECT_FILE = /\.(json|toml|lock|mod|sum|work|cfg|ini)$/;
const LISTING = { timeout: 5000, maxBuffer: 64 * 2 ** 20 };
/** The protocol's kinds of change. */
export const [CREATED, CHANGED, DELETED] = [1, 2, 3] as const;

async function listFiles(root: string): Promise<string[]> {
  const { rgPath } = await import("@vscode/ripgrep");
  const flags = ["--no-config", "--files", "--null", "--no-require-git", "--glob=!node_modules", "--", root];
  return new Promise((done) => execFile(rgPath, flags, LISTING, (_, out) => done(out.split("\0").slice(0, -1))));
}

export async function trackFiles(spec: Spec, root: string) {
  const stamps = new Map<string, number>();
  let suspects = new Set<string>();
  let everything = true;

  async function changes(): Promise<{ path: string; type: number }[]> {
    const [named, all] = [suspects, everything];
    [suspects, everything] = [new Set(), false];
    const paths = all ? new Set([...named, ...stamps.keys(), ...(await listFiles(root))]) : named;
    return [...paths].flatMap((path) => {
      if (!languageOf(spec, path) && !PROJECT_FILE.test(path)) return [];
      const [before, now] = [stamps.get(path), attempt(() => statSync(path).ctimeMs)];
      if (now === undefined) stamps.delete(path);
      else stamps.set(path, now);
      return now === before ? [] : { path, type: now === undefined ? DELETED : before ? CHANGED : CREATED };
    });
  }

  await changes();
  return {
    changes,
    suspect: (paths?: string[]) => (paths ? paths.forEach((path) => suspects.add(path)) : void (everything = true)),
  };
}
