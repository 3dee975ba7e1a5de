// Finds the files that have changed since a server last heard, as after a command.
import { statSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { listFiles } from "../../base/listing.ts";
import { languageOf, type Spec } from "./config.ts";

const PROJECT_FILE = /\.(json|toml|lock|mod|sum|work|cfg|ini)$/;
/** The protocol's kinds of change. */
export const [CREATED, CHANGED, DELETED] = [1, 2, 3] as const;

export async function trackFiles(spec: Spec, root: string) {
  const stamps = new Map<string, number>();
  let suspects = new Set<string>();
  let everything = true;

  async function changes(): Promise<{ path: string; type: number }[]> {
    const [named, all] = [suspects, everything];
    [suspects, everything] = [new Set(), false];
    const listed = all ? await listFiles(root, "--glob=!node_modules") : undefined;
    const paths = listed ? new Set([...named, ...stamps.keys(), ...listed.map((path) => join(root, path))]) : named;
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
