// The user's own themes: JSON files that change a built-in one.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ifExists, messageOf, UserError } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import { parseJsonc } from "../../base/jsonc.ts";
import { didYouMean } from "../../base/nearest.ts";
import { inert } from "../../base/text.ts";
import { parseColor } from "./pi.ts";
import { BUILT_IN_THEMES, type Theme } from "./theme.ts";

export function themeNames(home: string): string[] {
  const files = ifExists(() => readdirSync(join(home, "themes"))) ?? [];
  const own = files.filter((name) => name.endsWith(".json")).map((name) => name.slice(0, -".json".length));
  return [...new Set(["auto", ...Object.keys(BUILT_IN_THEMES), ...own])];
}

/** `base` with `changes` over it. They may hold only keys that it has. */
function overlay<Base extends object>(base: Base, changes: object, path = ""): Base {
  const changed = Object.entries(changes).map(([key, value]: [string, unknown]) => {
    const old: unknown = Object.hasOwn(base, key) ? base[key as keyof Base] : undefined;
    if (!old) throw new Error(`${path}${key} is not a known key.${didYouMean(key, Object.keys(base))}`);
    if (!value || typeof value !== typeof old)
      throw new Error(`${path}${key} must be ${typeof old === "string" ? "text" : "an object"}.`);
    return [key, typeof value === "string" ? inert(value) : overlay(old, value, `${key}.`)];
  });
  return { ...base, ...Object.fromEntries(changed) };
}

export function readTheme(home: string, name: string): Theme {
  const names = themeNames(home);
  if (!names.includes(name)) throw new UserError(`There is no theme "${name}". The themes are ${names.join(", ")}.`);
  const path = join(home, "themes", `${name}.json`);
  const file = (parseJsonc(readText(path) ?? "", path) ?? {}) as Record<string, unknown>;
  const { version = 1, extends: parent = "dark", ...changes } = file;
  try {
    if (version !== 1) throw new Error("It is for a newer snaffle.");
    if (parent !== "dark" && parent !== "light") throw new Error('extends must be "dark" or "light".');
    const theme = overlay(BUILT_IN_THEMES[parent], changes);
    for (const colour of [...Object.values(theme.colors), ...Object.values(theme.backgrounds)]) parseColor(colour);
    return theme;
  } catch (error) {
    throw new UserError(`The theme ${path} cannot be used: ${messageOf(error)}`);
  }
}
