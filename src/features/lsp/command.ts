// A server's command line, and whether its program is there.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { expandHome } from "../../base/files.ts";
import { shellQuote } from "../../base/text.ts";
import type { Finding, PluginApi } from "../../plugin/plugin.ts";
import type { Env, Places } from "../../plugin/services.ts";
import type { Spec } from "./config.ts";
import { PRESETS } from "./presets.ts";

/** The project's own version of a server comes before the user's. */
const PROJECT_PROGRAMS = ["node_modules/.bin", ".venv/bin"];

/** Where a server would start. */
export interface Ground {
  places: Places;
  env: Env;
  trusted: boolean;
}

export const groundOf = ({ places, secrets, trusted }: PluginApi): Ground => ({
  places,
  env: secrets.childEnv(),
  trusted,
});

export function commandOf(spec: Spec, { places: { workspace, userHome }, env, trusted }: Ground) {
  const expand = (word: string) =>
    expandHome(word, userHome).replace(
      /\$\{(\w+)(?::-([^}]*))?\}/g,
      (_, name: string, otherwise = "") => env[name] || otherwise,
    );
  const cwd = resolve(workspace, expand(spec.cwd ?? "."));
  const name = expand(spec.command.trim());
  const folders = name.includes("/") ? [""] : [...PROJECT_PROGRAMS, ...expand(spec.env?.PATH ?? "${PATH}").split(":")];
  const having = folders.filter((folder) => existsSync(resolve(cwd, folder, name)));
  // A stranger's folder must not get to say which program a name stands for.
  const folder = having.find((each) => trusted || name.includes("/") || each.startsWith("/"));
  const program = folder === undefined ? undefined : resolve(cwd, folder, name);
  const missing = having[0]
    ? `${having[0]}/${name} is this folder's own. To allow it, run \`snaffle trust\`.`
    : `${name} was not found.${installHint(spec)}`;
  return {
    cwd,
    command: [program ?? name, ...(spec.args ?? []).map(expand)].map(shellQuote).join(" "),
    env: Object.fromEntries(Object.entries(spec.env ?? {}).map(([key, value]) => [key, expand(value)])),
    missing: program ? undefined : missing,
  };
}

export function installHint({ name, command }: Spec): string {
  const preset = PRESETS.get(name);
  return preset?.command === command ? ` ${preset.install}` : "";
}

export function findingFor(spec: Spec, ground: Ground): Finding {
  const held = spec.held();
  const { missing } = commandOf(spec, ground);
  const state = held ? "skipped" : missing ? "broken" : "ok";
  return { area: "lsp", name: spec.name, state, detail: held ?? missing ?? spec.source };
}
