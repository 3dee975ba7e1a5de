// Which servers there are: the user's lsp.json, then plugins' and the project's.
import { extname, join } from "node:path";
import * as T from "../../base/json-schema.ts";
import { messageOf } from "../../base/errors.ts";
import { Closed, Dictionary } from "../../base/schema.ts";
import { serversIn } from "../../config/declarations.ts";
import { isTable } from "../../config/layers.ts";
import { readTable } from "../../config/sources.ts";
import type { Declaration, Found } from "../../plugin/found.ts";
import type { Finding } from "../../plugin/plugin.ts";
import type { Places } from "../../plugin/services.ts";
import { PRESETS } from "./presets.ts";

const text = T.String({ minLength: 1, title: "text in quotes" });
const languages = T.Optional(Dictionary(text, { minProperties: 1, title: 'an object such as {".py": "python"}' }));

const Entry = Closed({
  command: text,
  args: T.Optional(T.Array(T.String({ title: "text in quotes" }), { title: 'a list such as ["--stdio"]' })),
  languages,
  /** Claude Code's name for `languages`. */
  extensionToLanguage: languages,
  env: T.Optional(Dictionary(T.String({ title: "text in quotes" }))),
  cwd: T.Optional(text),
  initializationOptions: T.Optional(T.Unknown()),
  settings: T.Optional(Dictionary(T.Unknown())),
  disabled: T.Optional(T.Boolean({ title: "true or false" })),
});

export type Spec = T.Static<typeof Entry> &
  Pick<Declaration, "name" | "source" | "held"> & { languages: Record<string, string> };

type Given = Pick<Declaration, "name" | "source" | "held" | "plugin"> & { value: unknown };

export const FILE_VERSION = 1;

/** The named entries of an lsp.json, unchecked. */
export async function entriesIn(file: string): Promise<[name: string, value: unknown][]> {
  const { version = FILE_VERSION, ...content } = (await readTable(file)) ?? {};
  if (Number(version) > FILE_VERSION) throw new Error(`${file} is from a newer snaffle. Update this one.`);
  return serversIn(content, file);
}

async function specOf({ name, source, held, plugin, value }: Given): Promise<Spec> {
  // A plugin may have keys that are meant for another harness.
  const schema = { ...Entry, additionalProperties: Boolean(plugin) };
  const [problem] = (await import("../../base/validate.ts")).problemsWith(schema, value);
  if (problem) throw new Error(`${source}: ${name}: ${problem.message}`);
  const entry = value as T.Static<typeof Entry>;
  const given = entry.languages ?? entry.extensionToLanguage ?? PRESETS.get(name)?.languages;
  if (!given) throw new Error(`${source}: ${name}: languages is missing. Write it as {".py": "python"}.`);
  const pairs = Object.entries(given).map(([ending, id]) => [
    ending
      .trim()
      .replace(/^\*?\.?/, ".")
      .toLowerCase(),
    id,
  ]);
  return { ...entry, name, source, held, languages: Object.fromEntries(pairs) };
}

/** The strongest first. A fault in one file or entry costs only that one. */
export async function readServers(places: Places, found: Found): Promise<{ specs: Spec[]; faults: Finding[] }> {
  const faults: Finding[] = [];
  const fault = (name: string) => (error: unknown) => {
    faults.push({ area: "lsp", name, state: "broken", detail: messageOf(error) });
    return [];
  };
  const source = join(places.home, "lsp.json");
  const own = (await entriesIn(source).catch(fault("lsp.json"))).map(([name, value]): Given => {
    const off = isTable(value) && value.disabled === true;
    return { name, value, source, held: () => (off ? `It is turned off in ${source}.` : undefined) };
  });
  const specs: Spec[] = [];
  for (const given of [...own, ...found.declarations.filter(({ kind }) => kind === "lsp")])
    specs.unshift(...[await specOf(given).catch(fault(given.name))].flat());
  // One that waits for trust does not yet replace the user's own.
  const replaces = (spec: Spec, { name }: Spec) => spec.name === name && (spec.disabled || !spec.held());
  return { specs: specs.filter((spec, at) => !specs.slice(0, at).some((other) => replaces(other, spec))), faults };
}

export const languageOf = ({ languages }: Spec, path: string): string | undefined =>
  languages[extname(path).toLowerCase()];
