// Reads each kind of source into checked values.
import { parseEnv } from "node:util";
import { attempt } from "../base/attempt.ts";
import { codeOf, UsageError } from "../base/errors.ts";
import { readText } from "../base/files.ts";
import type { Env } from "../plugin/services.ts";
import type { SettingsLayer } from "../plugin/settings.ts";
import { isTable, type Table } from "./layers.ts";
import { isOrdinary } from "./ordinary.ts";

const MOST_TOML_MEGABYTES = 1;

type Locate = (path: string[]) => string | Promise<string>;

export async function checked(values: unknown, locate: Locate): Promise<SettingsLayer> {
  const [problem] = isOrdinary(values) ? [] : (await import("./check.ts")).settingsProblems(values);
  if (problem) throw new UsageError(`${await locate(problem.path)}: ${problem.message}`);
  return values as SettingsLayer;
}

/** Settings that cannot be read may hold rules, so snaffle does not go on without them. */
export function readSettingsText(file: string): string | undefined {
  let text: string | undefined;
  try {
    text = readText(file, file.endsWith(".toml") ? MOST_TOML_MEGABYTES : undefined);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(`${file} cannot be read (${codeOf(error)}). Make it readable, or remove it.`);
  }
  if (text?.includes("\0")) throw new UsageError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}

/** The object in a TOML file, or in a JSON file as people write them. */
export async function readTable(file: string): Promise<Table | undefined> {
  const text = readSettingsText(file);
  if (!text?.trim()) return undefined;
  if (file.endsWith(".toml")) return (await import("./toml.ts")).parseToml(text, file);
  const json: unknown = attempt(() => JSON.parse(text)) ?? (await import("../base/jsonc.ts")).parseJsonc(text, file);
  if (json === undefined || isTable(json)) return json;
  throw new UsageError(`${file}:1: This must be a JSON object, in { and }.`);
}

export async function fromToml(file: string): Promise<SettingsLayer | undefined> {
  const text = readSettingsText(file);
  if (text === undefined) return undefined;
  const values = (await import("./toml.ts")).parseToml(text, file);
  return checked(values, async (path) => `${file}:${(await import("./toml-edit.ts")).lineOf(text, path)}`);
}

export const VARIABLES: Record<string, string> = {
  model: "SNAFFLE_MODEL",
  base_url: "SNAFFLE_BASE_URL",
  api_key: "SNAFFLE_API_KEY",
  wire: "SNAFFLE_WIRE",
  context_window: "SNAFFLE_CONTEXT_WINDOW",
  permission: "SNAFFLE_PERMISSION",
};

export function fromVariables(env: Env, locate = (name: string) => name): Promise<SettingsLayer> {
  const given = Object.entries(VARIABLES).flatMap(([key, name]) => {
    const value = env[name]?.trim();
    return value ? [[key, key === "context_window" && /^\d+$/.test(value) ? Number(value) : value]] : [];
  });
  return checked(Object.fromEntries(given), ([key]) => locate(VARIABLES[key!]!));
}

/** The rest of a project's `.env` is the project's own business, so a fault in it is none of ours. */
export async function fromDotenv(file: string): Promise<SettingsLayer | undefined> {
  const text = attempt(() => readText(file)) ?? "";
  // Only our own lines are parsed: Node's parser loses the line after one that it does not understand.
  const lines = text.includes("SNAFFLE_") ? text.split(/\r\n?|\n/) : [];
  const parsed = lines.map((line): Env => {
    const [, name, value] = /^\s*(?:export\s+)?(SNAFFLE_\w+)\s*=\s*(.*)$/.exec(line) ?? [];
    return name ? (parseEnv(`${name}=${value}`) as Env) : {};
  });
  const locate = (name: string) => `${file}:${parsed.findLastIndex((line) => name in line) + 1}: ${name}`;
  return lines.length > 0 ? fromVariables(Object.fromEntries(parsed.flatMap(Object.entries)), locate) : undefined;
}

const CLAUDE_LISTS = { allow: "allow", ask: "ask", deny: "deny", add_dirs: "additionalDirectories" };

/** The permissions in one of Claude Code's settings files. */
export async function fromClaude(file: string): Promise<SettingsLayer | undefined> {
  const json = await readTable(file);
  if (!json) return undefined;
  const refuse = async (path: string[], expected: string) => {
    const line = (await import("../base/jsonc.ts")).lineOf(readText(file)!, path);
    return new UsageError(`${file}:${line}: ${path.join(".")} must be ${expected}.`);
  };
  const given = json.permissions ?? {};
  if (!isTable(given)) throw await refuse(["permissions"], "an object");
  const permissions: Record<string, string[]> = {};
  for (const [ours, theirs] of Object.entries(CLAUDE_LISTS)) {
    const list = given[theirs] ?? [];
    if (!Array.isArray(list) || list.some((item) => typeof item !== "string"))
      throw await refuse(["permissions", theirs], 'a list such as ["a", "b"]');
    permissions[ours] = list;
  }
  return { permissions };
}
