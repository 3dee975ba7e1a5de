// Layers of settings, and how they add up.
import { resolve } from "node:path";
import { expandHome } from "../base/files.ts";
import type { Places } from "../plugin/services.ts";
import type { Settings, SettingsLayer } from "../plugin/settings.ts";
import { DEFAULTS } from "./defaults.ts";

export interface Layer {
  /** Where the values came from, for people. */
  source: string;
  values: SettingsLayer;
  /** It came from the environment or from flags, and so beats what a resumed session remembers. */
  forThisRun?: boolean;
}

export type Table = Record<string, unknown>;

/** One setting: the keys that lead to it, and its value. */
export interface Entry {
  path: string[];
  value: unknown;
}

export const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A secretRef is written as a table, but is one value. */
const hasEntries = (value: unknown): value is Table => isTable(value) && !("secretRef" in value);

/** Lists of rules and paths add up across layers, so that no layer can drop another's. Other lists replace. */
export const addsUp = (entry: Entry): entry is Entry & { value: string[] } =>
  Array.isArray(entry.value) && (entry.path[0] === "permissions" || entry.path[0] === "sandbox");

export const NAMED_AS_SECRET = /((api|access|private|secret)[_-]?key|^key|token|secret|password|authorization)s?$/i;

/** The settings that hold a credential: each `api_key`, a chat's `token`, a webhook's `secret`, and the headers and plugins' settings that are named like one. */
export function holdsSecret(path: string[]): boolean {
  if (path[0] === "plugins") return path.length > 2 && NAMED_AS_SECRET.test(path.at(-1)!);
  if (path[0] === "chat") return path[2] === "token";
  if (path[0] === "webhooks") return path[2] === "secret";
  const [key, header = ""] = path.slice(path[0] === "providers" ? 2 : path[0] === "web_search" ? 1 : 0);
  return (
    key === "api_key" || (key === "headers" && /auth|key|token|secret|cookie|pass|credential|signature/i.test(header))
  );
}

/** The password in a URL such as a proxy's. */
export const passwordIn = (value: unknown): string | undefined =>
  typeof value === "string" ? /^https?:\/\/[^/:]*:([^/]+)@/.exec(value)?.[1] : undefined;

/** A setting's value, fit to be shown. */
export function concealed({ path, value }: Entry): unknown {
  // Servers' variables and headers may hold keys.
  if (path[0] === "mcp_config") return "(hidden)";
  if (path[0] === "plugins" && Array.isArray(value)) return value.map((item) => concealed({ path, value: item }));
  if (path[0] === "plugins" && hasEntries(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [key, concealed({ path: [...path, key], value: each })]),
    );
  if (typeof value !== "string") return value;
  const password = passwordIn(value);
  return holdsSecret(path) ? "(hidden)" : password ? value.replace(`:${password}@`, ":(hidden)@") : value;
}

/** The dotted key, as TOML writes it. */
export const keyName = (path: string[]): string =>
  path.map((key) => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key))).join(".");

export const valueAt = (values: unknown, path: string[]): unknown =>
  path.reduce((table, key) => (isTable(table) && Object.hasOwn(table, key) ? table[key] : undefined), values);

/** Every setting in a layer. */
export function entriesOf(values: unknown, path: string[] = []): Entry[] {
  if (hasEntries(values)) return Object.entries(values).flatMap(([key, value]) => entriesOf(value, [...path, key]));
  return values === undefined ? [] : [{ path, value: values }];
}

/** The same, with each item of a list that adds up as an entry of its own. */
export const itemsOf = (values: unknown): Entry[] =>
  entriesOf(values).flatMap((entry) =>
    addsUp(entry) ? entry.value.map((item) => ({ path: entry.path, value: [item] })) : entry,
  );

/** The entries, in order, on top of `base`, which stays as it is. */
export function withEntries<Values extends object>(base: Values, entries: Entry[]): Values {
  const root = { ...base } as Table;
  const copies = new Set<unknown>();
  for (const entry of entries) {
    let table = root;
    for (const key of entry.path.slice(0, -1)) {
      const inner = valueAt(table, [key]) as Table;
      table = copies.has(inner) ? inner : put(table, key, { ...inner });
      copies.add(table);
    }
    const key = entry.path.at(-1)!;
    const before = valueAt(table, [key]);
    if (!addsUp(entry) || !Array.isArray(before)) put(table, key, entry.value);
    else if (copies.has(before)) for (const item of entry.value) before.push(item);
    else copies.add(put(table, key, before.concat(entry.value)));
  }
  return root as Values;
}

/** Unlike an assignment, this treats `__proto__` as any other key. */
function put<Value>(table: Table, key: string, value: Value): Value {
  Object.defineProperty(table, key, { value, enumerable: true, writable: true, configurable: true });
  return value;
}

export const mergeLayers = (layers: Layer[]): Settings =>
  withEntries(
    DEFAULTS,
    layers.flatMap(({ values }) => entriesOf(values)),
  );

export const ENDPOINT_KEYS = ["base_url", "api_key", "wire"];

/** `anthropic` for `anthropic/claude`. A short name does not say. */
export const providerOf = (model: string | undefined): string | undefined => /^[^/]+(?=\/)/.exec(model ?? "")?.[0];

/**
 * `base_url`, `api_key` and `wire` beside a `model` are for that model's provider.
 * They stay with it when a later layer picks another, so that one service's key never goes to the next.
 */
export function withBoundEndpoints(layers: Layer[]): Layer[] {
  const final = layers.findLast(({ values }) => values.model)?.values.model;
  return layers.map((layer) => {
    const owner = providerOf(layer.values.model);
    // An endpoint that is given for this very run, with its key, is meant for whichever model the run uses.
    if (!owner || owner === providerOf(final) || (layer.forThisRun && layer.values.base_url)) return layer;
    const entries = entriesOf(layer.values).map(({ path, value }) => ({
      path: ENDPOINT_KEYS.includes(path[0]!) ? ["providers", owner, ...path] : path,
      value,
    }));
    return { ...layer, values: withEntries({}, entries) };
  });
}

const FILES = new Set(["ca_file", "json_schema"]);
const PATH_LISTS = new Set(["permissions.add_dirs", "sandbox.writable", "sandbox.hidden"]);

export const namesPaths = (path: string[]): boolean => FILES.has(path.join(".")) || PATH_LISTS.has(path.join("."));

/**
 * Makes a layer's paths absolute. A file that the settings name lies in `folder`, beside them.
 * Lists of paths speak of the workspace, so that `hidden = [".env"]` means the same wherever it is written.
 */
export function withAbsolutePaths(values: SettingsLayer, folder: string, places: Places): SettingsLayer {
  const absolute = (from: string, path: string) => resolve(from, expandHome(path, places.userHome));
  const entries = entriesOf(values).map(({ path, value }): Entry => {
    if (!namesPaths(path)) return { path, value };
    if (Array.isArray(value)) return { path, value: value.map((each) => absolute(places.workspace, each)) };
    return { path, value: value && absolute(folder, value as string) };
  });
  return withEntries({}, entries);
}
