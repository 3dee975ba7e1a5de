// The values that most starts see. Recognising them here spares those starts the schema and the validator.
import { PERMISSION_MODES, THINKING_LEVELS, WIRES } from "../protocol/names.ts";
import { isTable } from "./layers.ts";

type Test = (value: unknown) => boolean;

const text: Test = (value) => typeof value === "string";
const flag: Test = (value) => typeof value === "boolean";
const count: Test = (value) => Number.isInteger(value) && (value as number) > 0;
const amount: Test = (value) => Number.isFinite(value) && (value as number) >= 0;
const list: Test = (value) => Array.isArray(value) && value.every(text);
const url: Test = (value) => text(value) && /^https?:\/\/[^/\s]/.test(value as string);
const duration: Test = (value) => text(value) && /^\d+[smh]?$/.test(value as string);
const among = (words: readonly unknown[]) => (value: unknown) => words.includes(value);
const each = (test: Test) => (value: unknown) => isTable(value) && Object.values(value).every(test);
const table = (tests: Record<string, Test>) => (value: unknown) =>
  isTable(value) && Object.keys(value).every((key) => Object.hasOwn(tests, key) && tests[key]!(value[key]));

const reference = table({ secretRef: text, prefix: text });
const secret: Test = (value) =>
  text(value) || (reference(value) && /^(secret|env|keychain):./.test((value as { secretRef: string }).secretRef));
const endpoint = { base_url: url, api_key: secret, wire: among(WIRES) };
const model = table({ window: count, max_output: count, vision: flag });

/** True only of values that fit the schema. False says nothing: the validator decides. */
export const isOrdinary: Test = table({
  ...endpoint,
  model: text,
  fallback: list,
  thinking: among(THINKING_LEVELS),
  context_window: (value) => count(value) && (value as number) >= 1024,
  providers: each(table({ ...endpoint, headers: each(secret), models: each(model) })),
  proxy: url,
  ca_file: text,
  request_timeout: duration,
  retries: count,
  permission: among(PERMISSION_MODES),
  permissions: table({ allow: list, ask: list, deny: list, add_dirs: list }),
  sandbox: table({ enabled: flag, writable: list, hidden: list }),
  profile: text,
  bare: flag,
  append_system_prompt: text,
  json_schema: text,
  verify: text,
  git_commit: flag,
  max_turns: count,
  max_budget_usd: amount,
  timeout: duration,
  mcp_config: list,
  theme: text,
});
