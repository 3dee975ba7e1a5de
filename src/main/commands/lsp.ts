import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { applyEdits, modify } from "jsonc-parser/lib/esm/main.js";
import { UsageError } from "../../base/errors.ts";
import { readText, realPath, writeAtomically } from "../../base/files.ts";
import { withLock } from "../../base/lock.ts";
import { didYouMean } from "../../base/nearest.ts";
import { loadStandingConfig } from "../../config/load.ts";
import { placesFor } from "../../config/places.ts";
import { readTable } from "../../config/sources.ts";
import { findingFor } from "../../features/lsp/command.ts";
import { entriesIn, FILE_VERSION, readServers } from "../../features/lsp/config.ts";
import { PRESETS } from "../../features/lsp/presets.ts";
import type { Places } from "../../plugin/services.ts";
import { defineSubcommand, JSON_FLAG, oneOf, WORKSPACE_FLAG } from "../cli.ts";
import { printLine, printListing } from "../output.ts";

const PRESET_NAMES = [...PRESETS.keys()].join(", ");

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
    const edits = modify(text, path, entry, { formattingOptions: { insertSpaces: true, tabSize: 2 } });
    writeAtomically(file, `${applyEdits(text, edits)}\n`);
  });
}

async function listing(places: Places) {
  const { found, trusted } = await loadStandingConfig({ places, env: process.env });
  const { specs, faults } = await readServers(places, found);
  const unread = found.faults.filter(({ kind }) => kind === "lsp");
  return [
    ...specs.map((spec) => {
      const { name, command, args = [], languages } = spec;
      const { state, detail } = findingFor(spec, { places, env: process.env, trusted });
      return { name, command, args, languages, state, detail };
    }),
    ...faults.map(({ name, state, detail }) => ({ name, state, detail, languages: {} })),
    ...unread.map(({ message }) => ({ name: "lsp.json", state: "broken", detail: message, languages: {} })),
  ];
}

export default defineSubcommand({
  usage: {
    "lsp [list]": "The language servers, and whether each can start",
    "lsp add PRESET": `Add one of ${PRESET_NAMES}`,
    "lsp add NAME --language .EXT=ID -- COMMAND...": "Add another",
    "lsp remove NAME": "Remove one",
  },
  flags: {
    project: { type: "boolean", help: "Change the project's .snaffle/lsp.json, in place of your own" },
    language: { type: "string", multiple: true, value: ".EXT=ID", help: "A file ending and its language id" },
    workspace: WORKSPACE_FLAG,
    json: JSON_FLAG,
  },
  examples: ["snaffle lsp add python", "snaffle lsp add ruby --language .rb=ruby -- ruby-lsp"],
  async run([word = "list", name, ...command], { project, language = [], workspace = ".", json }) {
    const action = await oneOf(word, ["list", "add", "remove"], "snaffle lsp");
    const places = placesFor(workspace, process.env);
    if (action === "list") {
      const rows = await listing(places);
      if (rows.length === 0 && !json) return printLine(`None yet. \`snaffle lsp add\` takes ${PRESET_NAMES}.`);
      return printListing(json, rows, () => ({
        type: "table",
        columns: ["NAME", "FILES", "STATE", ""],
        rows: rows.map((row) => [row.name, Object.keys(row.languages).join(" "), row.state, row.detail ?? ""]),
      }));
    }
    if (!name || (action === "remove" && command.length > 0)) throw new UsageError(`Write: snaffle lsp ${action} NAME`);
    const file = join(project ? join(places.workspace, ".snaffle") : places.home, "lsp.json");
    await save(file, name, action === "add" ? entryFor(name, command, language) : undefined);
    if (action === "remove") return printLine(`Removed ${name} from ${file}.`);
    const added = (await listing(places)).find((row) => row.name === name);
    printLine(`Added ${name} to ${file}.${added?.state === "ok" ? "" : ` ${added?.detail}`}`);
  },
});
