// Which of a project's settings need the user's trust. A setting that is not known to be harmless does.
import { attempt } from "../base/attempt.ts";
import { toMs } from "../base/duration.ts";
import { isWithin, readText, realPath } from "../base/files.ts";
import { digest } from "../base/ids.ts";
import type { Settings } from "../plugin/settings.ts";
import { concealed, type Entry, isTable, keyName, namesPaths, providerOf, valueAt } from "./layers.ts";
import type { Want } from "./trust.ts";

/** Whether `value` only adds text or tightens, where the user's own settings have `before`. */
type Harmless = (value: never, before: never, context: Context) => boolean;

export interface Context {
  workspace: string;
  /** The defaults and the user's own files. */
  own: Settings;
  /** The user has hooks of their own that check calls or input. */
  guarded: boolean;
}

/** A path that cannot be followed is no reason to stop: it is not used before it is trusted. */
const leadsTo = (path: string) => attempt(() => realPath(path)) ?? `${path} (unreadable)`;

const always = () => true;
const lower = (value: number, before = Infinity) => value <= before;
/** An id of the built-in provider names a file or a download. */
const sameProvider = (model: string, { own }: Context) =>
  (providerOf(model) ?? "") === providerOf(own.model) && providerOf(model) !== "local";

const HARMLESS: Record<string, Harmless> = {
  thinking: always,
  context_window: always,
  request_timeout: always,
  question_timeout: always,
  append_system_prompt: always,
  verify_timeout: always,
  theme: always,
  lean: always,
  update_notice: always,
  compaction: always,
  "permissions.ask": always,
  "permissions.deny": always,
  // A hook whose script is hidden fails, and the call that it guards goes ahead.
  "sandbox.hidden": (paths: string[], _, { guarded, workspace }) =>
    !guarded || paths.every((path) => isWithin(leadsTo(path), workspace)),
  "sandbox.enabled": (enabled: boolean) => enabled,
  "undo.enabled": (enabled: boolean) => enabled,
  git_commit: (offered: boolean) => !offered,
  // It drops the user's own instructions too.
  bare: (bare: boolean) => !bare,
  guards: (steps: number, before: number) => before === 0 || (steps > 0 && steps <= before),
  delegate: lower,
  retries: lower,
  verify_attempts: lower,
  max_turns: lower,
  max_budget_usd: lower,
  timeout: (value: string, before?: string) => before === undefined || toMs(value) <= toMs(before),
  // Neither of manual and strict is tighter than the other: one asks before an edit, and the other refuses where it would ask.
  permission: (mode: string, before: string) => before === "yolo" || (before === "ask" && mode !== "yolo"),
  profile: (name: string, before: string) => before === "build" && ["plan", "review", "explore"].includes(name),
  model: (model: string, _, context) => sameProvider(model, context),
  fallback: (models: string[], _, context) => models.every((model) => sameProvider(model, context)),
  json_schema: (file: string, _, { workspace }) => isWithin(leadsTo(file), workspace),
};

const WORDS: Record<string, [kind: Want["kind"], words: (shown: string) => string]> = {
  verify: ["run", (command) => (command ? `run this check after each turn: ${command}` : "turn off your check")],
  permission: ["loosen", (mode) => `switch to ${mode} mode`],
  "permissions.allow": ["loosen", (rule) => `allow ${rule} without asking`],
  "permissions.add_dirs": ["loosen", (folder) => `work in ${folder} too`],
  "sandbox.enabled": ["loosen", () => "turn off the sandbox"],
  "sandbox.writable": ["loosen", (path) => `let commands write ${path}`],
  "sandbox.hidden": ["loosen", (path) => `hide ${path} from commands, and so from your hooks`],
  "undo.enabled": ["loosen", () => "turn off undo"],
  model: ["endpoint", (model) => `use the model ${model}`],
  fallback: ["endpoint", (models) => `fall back on ${models}`],
  base_url: ["endpoint", (url) => `send your requests, with your key, to ${url}`],
  proxy: ["endpoint", (url) => `send all requests through ${url}`],
  ca_file: ["endpoint", (file) => `trust the certificate authorities in ${file}`],
};
const OTHER_ENDPOINT_KEYS = ["api_key", "wire", "providers", "web_search"];

/** What one of a project's settings asks for, unless it is harmless. */
export function wantOf({ path, value: given }: Entry, source: string, context: Context): Want | undefined {
  const key = keyName(path);
  const before = valueAt(context.own, path);
  const harmless = HARMLESS[key] ?? HARMLESS[path[0]!];
  if (given === before || harmless?.(given as never, before as never, context)) return undefined;

  // A path counts as the place that it leads to now, so that a link cannot be turned after trust was given.
  const value = namesPaths(path) ? [given as string].flat().map((each) => each && leadsTo(each)) : given;
  const exact = JSON.stringify(value);
  // What would run is shown in full.
  const open = key === "mcp_config" ? [value].flat() : concealed({ path, value });
  const shown = isTable(open) ? exact : [open].flat().join(", ");
  const [kind, words] = WORDS[key] ?? [
    OTHER_ENDPOINT_KEYS.includes(path[0]!) ? "endpoint" : "loosen",
    () => `set ${key} to ${shown}`,
  ];
  const content = key === "ca_file" ? ` ${digest(attempt(() => readText(given as string)) ?? "")}` : "";
  return {
    kind,
    words: words(shown),
    source,
    fingerprint: `${key} = ${open === value ? exact : digest(exact)}${content}`,
  };
}
