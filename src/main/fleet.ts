// What `batch` and `worker` both need: their flags of a run, a host for their sessions, and a trial of the settings.
import { UsageError } from "../base/errors.ts";
import { SIGNAL_EXIT_CODES } from "../client/record.ts";
import type { PluginApi } from "../plugin/plugin.ts";
import type { Env } from "../plugin/services.ts";
import { FLAGS } from "./commands/run.ts";
import { BUILT_IN_PLUGINS } from "./plugins.ts";
import { holdHeap } from "./tuning.ts";

const { model, thinking, ask, yolo, strict, trust, allowedTools, disallowedTools, timeout } = FLAGS;
export const TASK_FLAGS = {
  model,
  thinking,
  ask,
  yolo,
  strict,
  trust,
  allowedTools,
  disallowedTools,
  "mcp-config": FLAGS["mcp-config"],
  "max-turns": { ...FLAGS["max-turns"], help: "Stop each task after N model steps" },
  timeout: { ...timeout, help: "Stop each task after a time, such as 20m" },
} as const;

export function wholeNumber(flag: string, text: string, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  throw new UsageError(`--${flag} takes a whole number from 1 to ${most}, not "${text}".`);
}

/** A task has no business with the database. */
export function taskHost(isTrusted: boolean | undefined) {
  const { SNAFFLE_DATABASE_URL: _url, PGPASSWORD: _password, ...env }: Env = process.env;
  holdHeap();
  return { env, plugins: BUILT_IN_PLUGINS, trust: isTrusted };
}

/** Without a sandbox, an unattended task may run almost no command. */
export async function lacksSandbox({ settings, exec }: PluginApi): Promise<boolean> {
  return settings.permission !== "yolo" && (await exec.sandbox()) === "none";
}

/** Calls `first` at the first signal to stop, and `next` at each one after it. */
export function onStopSignals(first: (code: number) => void, next: (code: number) => void): void {
  let signals = 0;
  for (const [signal, code] of Object.entries(SIGNAL_EXIT_CODES))
    process.on(signal, () => (signals++ === 0 ? first : next)(code));
}
