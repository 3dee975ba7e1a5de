// Listing, adding and removing servers, for `snaffle lsp` and the settings page.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { readText, realPath, writeAtomically } from "../../base/files.ts";
import { withValue } from "../../base/jsonc.ts";
import { withLock } from "../../base/lock.ts";
import { didYouMean } from "../../base/nearest.ts";
import { loadStandingConfig } from "../../config/load.ts";
import type { Scope } from "../../config/places.ts";
import { readTable } from "../../config/sources.ts";
import type { Env, Places } from "../../plugin/services.ts";
import { findingFor } from "./command.ts";
import { entriesIn, FILE_VERSION, readServers } from "./config.ts";
import { PRESETS } from "./presets.ts";

export const PRESET_NAMES = [...PRESETS.keys()].join(", ");

function entryFor(name: string, [command, ...args]: string[], endings: string[]): object {
  const { install: _, ...preset } = PRESETS.get(name) ?? {};
  if (!PRESETS.has(name) && (!command || endings.length === 0)) {
    const hint = didYouMean(name, PRESETS.keys());
    throw new UsageError(
      `The presets are ${PRESET_NAMES}.${hint} Any other needs --language and, after --, a command.`,
    );
  }
  const languages = endings.map((pair) => {
    const [, ending, id] = /^\.?([\w+-]+)(?:=(\S+))?$/.exec(pair) ?? [];
    if (!ending) throw new UsageError(`--language takes an ending and a language id, such as .rb=ruby, not "${pair}".`);
    return [`.${ending}`, id ?? ending];
  });
  return {
    ...preset,
    ...(command && { command, args }),
    ...(languages.length > 0 && { languages: Object.fromEntries(languages) }),
  };
}

/** Sets or removes one server, and leaves the rest of the file as it was written. */
function save(given: string, name: string, entry: object | undefined): Promise<void> {
  const file = realPath(given);
  if (entry) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  return withLock(file, async () => {
    const names = (await entriesIn(file)).map(([each]) => each);
    if (!entry && !names.includes(name))
      throw new UsageError(`There is no server called ${name} in ${file}.${didYouMean(name, names)}`);
    const wrapper = Object.keys((await readTable(file)) ?? {}).find((key) => /^(lspServers|servers)$/.test(key));
    const text = readText(file)?.trim() || JSON.stringify({ version: FILE_VERSION, servers: {} }, null, 2);
    const path = !wrapper && names.length > 0 ? [name] : [wrapper ?? "servers", name];
    writeAtomically(file, `${withValue(text, path, entry)}\n`);
  });
}

export async function listServers(places: Places, env: Env) {
  const { found, trusted } = await loadStandingConfig({ places, env });
  const { specs, faults } = await readServers(places, found);
  const unread = found.faults.filter(({ kind }) => kind === "lsp");
  return [
    ...specs.map((spec) => {
      const { name, command, args = [], languages, source } = spec;
      const { state, detail } = findingFor(spec, { places, env, trusted });
      return { name, command, args, languages, source, state, detail };
    }),
    ...faults.map(({ name, state, detail }) => ({ name, state, detail, languages: {} })),
    ...unread.map(({ message }) => ({ name: "lsp.json", state: "broken", detail: message, languages: {} })),
  ];
}

export const fileFor = ({ home, workspace }: Places, scope: Scope): string =>
  join(scope === "project" ? join(workspace, ".snaffle") : home, "lsp.json");

/** A preset needs only its name. `languages` are pairs such as `.rb=ruby`. */
export async function addServer(
  places: Places,
  env: Env,
  scope: Scope,
  name: string,
  command: string[],
  languages: string[],
): Promise<string> {
  await save(fileFor(places, scope), name, entryFor(name, command, languages));
  const added = (await listServers(places, env)).find((row) => row.name === name);
  return `Added ${name} to ${fileFor(places, scope)}.${added?.state === "ok" ? "" : ` ${added?.detail}`}`;
}

export async function removeServer(places: Places, scope: Scope, name: string): Promise<string> {
  await save(fileFor(places, scope), name, undefined);
  return `Removed ${name} from ${fileFor(places, scope)}.`;
}
