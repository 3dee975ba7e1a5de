// The values that most starts see. Recognising them here spares those starts the schema and the validator.
import { PERMISSION_MODES, THINKING_LEVELS, WIRES } from "../protocol/names.ts";
import { isTable } from "./layers.ts";

type Test = (value: unknown) => boolean;

const text: Test = (value) => typeof value === "string";
const flag: Test = (value) => typeof value === "boolean";
const list: Test = (value) => Array.isArray(value) && value.every(text);
const like =
  (form: RegExp): Test =>
  (value) =>
    typeof value === "string" && form.test(value);
const among =
  (words: readonly unknown[]): Test =>
  (value) =>
    words.includes(value);
const whole =
  (least: number): Test =>
  (value) =>
    Number.isInteger(value) && (value as number) >= least;
const each =
  (test: Test): Test =>
  (value) =>
    isTable(value) && Object.values(value).every(test);
const table =
  (tests: Record<string, Test>): Test =>
  (value) =>
    isTable(value) && Object.keys(value).every((key) => Object.hasOwn(tests, key) && tests[key]!(value[key]));

const duration = like(/^\d+[smh]?$/);
const reference = table({ secretRef: like(/^(secret|env|keychain):./), prefix: text });
const secret: Test = (value) => text(value) || (reference(value) && "secretRef" in (value as object));
const endpoint = { base_url: like(/^https?:\/\/[^/\s]/), api_key: secret, wire: among(WIRES) };

/** True only of values that fit the schema. False says nothing: the validator decides. */
export const isOrdinary = table({
  ...endpoint,
  model: text,
  fallback: list,
  thinking: among(THINKING_LEVELS),
  context_window: whole(1024),
  providers: each(table({ ...endpoint, headers: each(secret) })),
  permission: among(PERMISSION_MODES),
  permissions: table({ allow: list, ask: list, deny: list, add_dirs: list }),
  sandbox: table({ enabled: flag, writable: list, hidden: list }),
  profile: text,
  bare: flag,
  append_system_prompt: text,
  json_schema: text,
  verify: text,
  max_turns: whole(1),
  max_budget_usd: (value) => Number.isFinite(value) && (value as number) >= 0,
  timeout: duration,
  theme: text,
});
