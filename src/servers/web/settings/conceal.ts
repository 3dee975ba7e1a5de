// Secrets in forms: hidden on the way to the page, and put in the store on the way back.
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../../../base/errors.ts";
import { randomId, shortHash } from "../../../base/ids.ts";
import {
  concealed,
  type Entry,
  holdsSecret,
  isTable,
  keyName,
  NAMED_AS_SECRET,
  type Table,
} from "../../../config/layers.ts";
import {
  below,
  isPlainSecret,
  isSecret,
  mapSecrets,
  type Schema,
  takesReference,
} from "../../../features/extensions/settings.ts";
import { referenceIn, storeSecret } from "../../../features/secrets/manage.ts";
import type { Places } from "../../../plugin/services.ts";
import type { SecretRef } from "../../../plugin/settings.ts";

const HIDDEN = "(hidden)";
const KEY_IN_QUERY = /([?&][\w-]*(?:key|token|secret|password|sig|signature)=)[^&#\s]+/gi;

const isBranch = (value: unknown): value is Table => isTable(value) && !("secretRef" in value);

/** A page knows a secret's field by `writeOnly` alone. */
export const markSecrets = (schema: object): Table =>
  JSON.parse(JSON.stringify(schema, (_, part) => (isSecret(part) ? { ...part, writeOnly: true } : part)));

export function conceal(value: unknown, schema?: Schema, path: string[] = [], secret = false): unknown {
  const hides = secret || isSecret(schema);
  if (Array.isArray(value)) return value.map((item) => conceal(item, schema?.items, path, hides));
  if (isBranch(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [key, conceal(each, below(schema, key), [...path, key], hides)]),
    );
  if (hides && typeof value === "number") return HIDDEN;
  if (typeof value !== "string") return value;
  if (hides || NAMED_AS_SECRET.test(path.at(-1) ?? "")) return HIDDEN;
  return (concealed({ path, value }) as string).replace(KEY_IN_QUERY, `$1${HIDDEN}`);
}

/** Turns a filled-in form into changes. `store` saves the keys that were typed, to which the changes only refer. */
export function changesIn(
  places: Places,
  owner: string,
  schema: Schema,
  shown: Table,
  given: Table,
  root: string[] = [],
) {
  const typed = new Map<string, string>();

  function referenceTo(text: string, path: string[], before: unknown, named: boolean, mark = ""): unknown {
    const prefix = isTable(before) && before.prefix ? String(before.prefix) : "";
    const reference = referenceIn(text);
    // A header or a variable that is no credential stays readable.
    if (!reference && !isTable(before) && !named && !holdsSecret(["headers", path.at(-1)!])) return text;
    const words = path.join(".").replace(/[^\w.-]/g, "_");
    const name = `${words.slice(0, 48)}-${shortHash(`${owner} ${keyName(path)}${mark}`).slice(0, 8)}`;
    if (!reference) typed.set(name, text.startsWith(prefix) ? text.slice(prefix.length) : text);
    return { ...(reference ?? { secretRef: `secret:${name}` }), ...(prefix && { prefix }) };
  }

  function compare(before: unknown, after: unknown, rule: Schema | undefined, path: string[], named = true): Entry[] {
    if (isDeepStrictEqual(before, after)) return [];
    if (isBranch(after)) {
      const [old, next] = [new Map(Object.entries(isBranch(before) ? before : {})), new Map(Object.entries(after))];
      return [...new Set([...old.keys(), ...next.keys()])].flatMap((key) =>
        compare(old.get(key), next.get(key), below(rule, key), [...path, key], Boolean(rule?.properties?.[key])),
      );
    }
    if (/\(hidden\)|\[secret:/.test(JSON.stringify(after) ?? ""))
      throw new UsageError(`Part of ${keyName(path)} is hidden here. Type the whole value, or change it in an editor.`);
    // An item's place in its list can change, so it cannot name the item's secret.
    if (root[0] === "plugins" && Array.isArray(after)) {
      const refer = (secret: unknown, _: unknown, at: string[]) =>
        typeof secret === "string" ? referenceTo(secret, at, undefined, true, randomId()) : secret;
      return [{ path, value: mapSecrets(after, rule, path, refer) }];
    }
    const isPluginKey = root[0] === "plugins" && isPlainSecret(rule, path);
    const isKey = typeof after === "string" && (isPluginKey || takesReference(rule));
    return [{ path, value: isKey ? referenceTo(after, path, before, named || isPluginKey) : after }];
  }

  return {
    changes: compare(shown, given, schema, root),
    typedFor: ({ secretRef }: SecretRef) => typed.get(secretRef.replace(/^secret:/, "")),
    async store() {
      for (const [name, value] of typed) await storeSecret(places, name, value);
    },
  };
}
