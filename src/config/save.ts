// Saves settings to a config.toml.
import { accessSync, constants, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, UsageError } from "../base/errors.ts";
import { realPath, writeAtomically } from "../base/files.ts";
import { withLock } from "../base/lock.ts";
import type { Places } from "../plugin/services.ts";
import { type Entry, keyName } from "./layers.ts";
import { configFile, makePrivateFolder, type Scope } from "./places.ts";
import { readSettingsText } from "./sources.ts";
import { editToml } from "./toml-edit.ts";
import { parseToml } from "./toml.ts";

/** Makes all the changes or none. An entry without a value removes its key. `first` runs under the lock, and may throw. */
export function saveSettings(
  places: Places,
  scope: Scope,
  changes: Entry[],
  first?: () => Promise<void>,
): Promise<{ file: string; changed: boolean }> {
  const file = realPath(configFile(places, scope));
  if (scope === "user") makePrivateFolder(places.home);
  else mkdirSync(dirname(file), { recursive: true });
  return withLock(file, async () => {
    await first?.();
    const before = readSettingsText(file) ?? "";
    let text = before;
    for (const { path, value } of changes) {
      try {
        text = editToml(text, path, value);
      } catch {
        parseToml(before, file);
        throw new UsageError(`${keyName(path)} cannot be set in ${file} as it is laid out. Change it in an editor.`);
      }
    }
    if (text === before) return { file, changed: false };
    // Replacing a file needs no right to write it, but one that is read-only is meant to stay as it is.
    try {
      accessSync(file, constants.W_OK);
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw new UsageError(`${file} is read-only, so nothing was saved.`);
    }
    writeAtomically(file, text, scope === "user" ? 0o600 : undefined);
    return { file, changed: true };
  });
}
