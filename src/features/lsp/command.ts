// A server's command line, and whether its program is there.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { shellQuote } from "../../base/text.ts";
import type { Finding } from "../../plugin/plugin.ts";
import type { Env, Places } from "../../plugin/services.ts";
import type { Spec } from "./config.ts";
import { PRESETS } from "./presets.ts";

/** The project's own version of a server comes before the user's. */
const PROJECT_PROGRAMS = ["node_modules/.bin", ".venv/bin"];

export function commandOf(spec: Spec, { workspace, userHome }: Places, env: Env) {
  const expand = (word: string) =>
    word
      .replace(/^~(?=\/)/, () => userHome)
      .replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, otherwise = "") => env[name] || otherwise);
  const cwd = resolve(workspace, expand(spec.cwd ?? "."));
  const name = expand(spec.command.trim());
  const folders = name.includes("/") ? [""] : [...PROJECT_PROGRAMS, ...expand(spec.env?.PATH ?? "${PATH}").split(":")];
  const program = folders.map((folder) => resolve(cwd, folder, name)).find((path) => existsSync(path));
  return {
    cwd,
    command: [program ?? name, ...(spec.args ?? []).map(expand)].map(shellQuote).join(" "),
    env: Object.fromEntries(Object.entries(spec.env ?? {}).map(([key, value]) => [key, expand(value)])),
    missing: program ? undefined : `${name} was not found.${installHint(spec)}`,
  };
}

export function installHint({ name, command }: Spec): string {
  const preset = PRESETS.get(name);
  return preset?.command === command ? ` ${preset.install}` : "";
}

export function findingFor(spec: Spec, places: Places, env: Env): Finding {
  const held = spec.held();
  const { missing } = commandOf(spec, places, env);
  const state = held ? "skipped" : missing ? "broken" : "ok";
  return { area: "lsp", name: spec.name, state, detail: held ?? missing ?? spec.source };
}
