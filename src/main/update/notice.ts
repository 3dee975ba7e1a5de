// The update notice. It is looked into as the user leaves, and shown at a later leaving, so nobody waits for it.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { readText, writeAtomically } from "../../base/files.ts";
import { parseJson } from "../../base/json.ts";
import { loadStandingConfig } from "../../config/load.ts";
import { placesFor } from "../../config/places.ts";
import { installation } from "./installation.ts";

const DAY_MS = 86_400_000;
const pathIn = (home: string) => join(home, "cache/update.json");

/** `behind` is the commit that was found to be out of date. */
export const noteLook = (home: string, behind?: string): void =>
  writeAtomically(pathIn(home), JSON.stringify({ at: Date.now(), behind }));

export async function mentionUpdate(): Promise<void> {
  const places = placesFor("/", process.env);
  const { home } = places;
  const { at = 0, behind } = (parseJson(readText(pathIn(home)) ?? "") ?? {}) as { at?: number; behind?: string };
  const isDue = Math.abs(Date.now() - at) > DAY_MS;
  if ((!isDue && !behind) || process.env.NO_UPDATE_NOTIFIER) return;
  if ((await loadStandingConfig({ places, env: process.env })).settings.update_notice === false) return;
  const { url = "", commit } = installation();
  if (isDue) {
    noteLook(home, behind);
    // Over SSH, a look could ask for a passphrase or a touch, out of nowhere.
    if (/^(https?:|file:|\/)/.test(url))
      spawn(process.execPath, [process.argv[1]!, "update", "--check"], { detached: true, stdio: "ignore" }).unref();
  }
  if (behind && behind === commit) process.stderr.write("There is a newer snaffle. `snaffle update` installs it.\n");
}
