// What `snaffle config` and /config do.
import { join, relative } from "node:path";
import { attempt } from "../base/attempt.ts";
import { UsageError } from "../base/errors.ts";
import { isWithin } from "../base/files.ts";
import { oneLine } from "../base/text.ts";
import type { Places } from "../plugin/services.ts";
import type { Settings } from "../plugin/settings.ts";
import type { View } from "../protocol/views.ts";
import { settingsProblems } from "./check.ts";
import { DEFAULTS } from "./defaults.ts";
import {
  addsUp,
  concealed,
  type Entry,
  entriesOf,
  holdsSecret,
  isTable,
  itemsOf,
  keyName,
  type Layer,
  providerOf,
  valueAt,
  withEntries,
} from "./layers.ts";
import type { Config } from "./load.ts";
import { isMaskable } from "./mask.ts";
import { configFile, type Scope } from "./places.ts";
import { saveSettings } from "./save.ts";
import { fromToml, VARIABLES } from "./sources.ts";
import { tomlValue } from "./toml-edit.ts";
import { parseToml } from "./toml.ts";

export interface Row {
  key: string;
  /** Keys and passwords are left out of it. */
  value: unknown;
  source: string;
  /** It waits for trust. */
  skipped?: true;
}

function parseKey(key: string): string[] {
  const [entry] = /^[^\n=#]+$/.test(key) ? entriesOf(attempt(() => parseToml(`${key} = 0`, ""))) : [];
  if (entry) return isTable(entry.value) ? [...entry.path, "secretRef"] : entry.path;
  throw new UsageError(
    `"${key}" is not a key. Write dots between its parts, and quotes around a part that holds other signs.`,
  );
}

const problemsAt = (path: string[], value: unknown) => settingsProblems(withEntries({}, [{ path, value }]));

function refuseUnknown(path: string[]): void {
  const unknown = problemsAt(path, null).find(
    (problem) => problem.path.length < path.length || problem.message.includes("not a known key"),
  );
  if (unknown) throw new UsageError(unknown.message);
}

/** The key decides how its text is read, so that `verify true` is a command and `bare true` is not. */
function parseValue(path: string[], text: string): unknown {
  const fits = (value: unknown) => problemsAt(path, value).length === 0;
  if (fits({ secretRef: text })) return { secretRef: text };
  // A mistyped table must not pass for the key itself.
  if (fits(text) && !(text.startsWith("{") && fits({ secretRef: "env:NAME" }))) return text;
  const value =
    attempt(() => parseToml(`value = ${text}`, "").value) ?? attempt(() => JSON.parse(text) as unknown) ?? null;
  const [problem] = problemsAt(path, value);
  if (problem) throw new UsageError(problem.message);
  return value;
}

/** A top-level key follows `model`. Without an endpoint of its own, it would go to the next vendor. */
async function refuseStrandedKey(file: string, next: string): Promise<void> {
  const { model, api_key, base_url } = (await fromToml(file).catch(() => undefined)) ?? {};
  const owner = providerOf(model);
  if (!owner || !api_key || base_url || owner === providerOf(next)) return;
  throw new UsageError(
    `The api_key in ${file} is for ${owner}, and would go with the new model. Move it under [providers.${owner}] first, or switch with \`snaffle setup\`.`,
  );
}

/** Saves checked values, unless that would put a key where it does not belong. Gives the file. */
export async function changeSettings(
  places: Places,
  scope: Scope,
  changes: Entry[],
  first?: () => Promise<void>,
): Promise<string> {
  const isKey = (entry: Entry) => holdsSecret(entry.path) && typeof entry.value === "string" && isMaskable(entry.value);
  for (const { path, value } of changes) {
    if (scope === "project" && entriesOf(value, path).some(isKey))
      throw new UsageError(
        `A key does not belong in a project's file. Run \`snaffle secret set NAME\`, and set ${keyName(path)} to secret:NAME.`,
      );
    if (keyName(path) === "model" && value) await refuseStrandedKey(configFile(places, scope), value as string);
  }
  return (await saveSettings(places, scope, changes, first)).file;
}

export async function setSetting(places: Places, scope: Scope, key: string, text: string): Promise<string> {
  const path = parseKey(key);
  return `Saved ${keyName(path)} in ${await changeSettings(places, scope, [{ path, value: parseValue(path, text) }])}.`;
}

/** Any key can be removed, since an unknown one is what breaks a file. */
export async function unsetSetting(places: Places, scope: Scope, key: string): Promise<string> {
  const path = parseKey(key);
  const { file, changed } = await saveSettings(places, scope, [{ path, value: undefined }]);
  if (!changed) refuseUnknown(path);
  return changed ? `Removed ${keyName(path)} from ${file}.` : `${file} does not set ${keyName(path)}.`;
}

/** The value that holds, or the table of them. */
export function getSetting({ settings }: Config, key: string): unknown {
  const path = parseKey(key);
  refuseUnknown(path);
  const value = valueAt(settings, path);
  const shown = entriesOf(value, path).map((entry) => ({ ...entry, value: concealed(entry) }));
  return valueAt(withEntries({}, shown), path) ?? value;
}

/** A value, or a table of them, as lines of TOML. */
export const settingLines = (key: string, value: unknown): string =>
  entriesOf(value, parseKey(key))
    .map((entry) => `${keyName(entry.path)} = ${tomlValue(entry.value)}`)
    .join("\n");

/** A session's settings differ from the files' by its flags and its own choices. These become one more layer. */
export function withLive(config: Config, settings: Settings): Config {
  const line = ({ path, value }: Entry) => JSON.stringify([path, value]);
  const standing = new Set(itemsOf(config.settings).map(line));
  const values = withEntries(
    {},
    itemsOf(settings).filter((entry) => !standing.has(line(entry))),
  );
  return { ...config, settings, layers: [...config.layers, { source: "this session", values }] };
}

const sourceName = (source: string, key: string) =>
  source === "environment" ? VARIABLES[key.split(".").at(-1)!]! : source;

/** The later source, if any, that replaces what a file says about `key`. */
export function overriddenBy({ layers }: Config, places: Places, scope: Scope, key: string): string | undefined {
  const path = parseKey(key);
  const later = layers.slice(layers.findIndex(({ source }) => source === configFile(places, scope)) + 1);
  const winner = later.findLast(({ values }) =>
    entriesOf(values).some((entry) => keyName(entry.path) === keyName(path) && !addsUp(entry)),
  );
  return winner && sourceName(winner.source, keyName(path));
}

/** Each value that holds, with its source, and then each that waits for trust. Lists that add up have a row for each item. */
export function listSettings({ layers, skipped }: Config): Row[] {
  const rowsOf = ({ source, values }: Layer) =>
    itemsOf(values).map((entry): [string, Row] => {
      const key = keyName(entry.path);
      const row = { key, value: concealed(entry), source: sourceName(source, key) };
      return [addsUp(entry) ? `${key} ${entry.value[0]}` : key, row];
    });
  const holding = new Map([{ source: "default", values: DEFAULTS }, ...layers].flatMap(rowsOf));
  return [
    ...[...holding.values()].sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)),
    ...skipped.flatMap(rowsOf).map(([, row]): Row => ({ ...row, skipped: true })),
  ];
}

const shortPath = (path: string, { workspace, userHome }: Places) =>
  workspace !== userHome && isWithin(path, workspace)
    ? relative(workspace, path)
    : isWithin(path, userHome)
      ? join("~", relative(userHome, path))
      : path;

export const settingsView = (rows: Row[], places: Places): View => ({
  type: "table",
  columns: ["KEY", "VALUE", "FROM"],
  rows: rows.map(({ key, value, source, skipped }) => [
    key,
    oneLine(tomlValue(value), 70),
    `${shortPath(source, places)}${skipped ? " (skipped until trusted)" : ""}`,
  ]),
});
