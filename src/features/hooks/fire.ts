// Runs the hooks that an event is for, and tells the user of those that fail.
import { within } from "../../base/wait.ts";
import type { Table } from "../../config/layers.ts";
import type { Declaration, Found } from "../../plugin/found.ts";
import type { Finding, PluginApi, Turn } from "../../plugin/plugin.ts";
import { flawOf, type HookEvent, isFor, type ToolUse } from "./match.ts";
import { type Answer, leavesSandbox, runHook, titleOf } from "./run.ts";

const MODES = { manual: "default", ask: "acceptEdits", yolo: "bypassPermissions", strict: "dontAsk" };
const PARTING_MS = 2000;

/** The hooks that could run when the settings were read. Sub-agents share it, so they too notice a script that has changed since. */
const fitWhenRead = new WeakMap<Found, Declaration[]>();

export const gather = (answers: Answer[], ...keys: Exclude<keyof Answer, "newInput">[]): string =>
  answers.flatMap((answer) => keys.flatMap((key) => answer[key] || [])).join("\n");

export function prepareHooks(api: PluginApi, turnNow: () => Turn | undefined) {
  const { session, places } = api;
  const warned = new Set<string>();
  const background = new Set<Promise<unknown>>();
  const declared = () => api.found.declarations.filter(({ kind }) => kind === "hook");

  function usable(): Declaration[] {
    const fit = fitWhenRead.get(api.found) ?? declared().filter((hook) => !flawOf(hook) && !hook.held());
    fitWhenRead.set(api.found, fit);
    return fit;
  }

  function warn(text?: string): void {
    if (text && !warned.has(text) && warned.add(text)) api.note(text, { level: "warning" });
  }

  function unawaited(work: Promise<unknown>): void {
    const settled: Promise<unknown> = work.catch(() => {}).then(() => background.delete(settled));
    background.add(settled);
  }

  async function fire(event: HookEvent, about: string | ToolUse | undefined, fields: Table): Promise<Answer[]> {
    const input = {
      session_id: session.id,
      transcript_path: session.path,
      cwd: places.workspace,
      permission_mode: api.settings.profile === "plan" ? "plan" : MODES[api.settings.permission],
      hook_event_name: event,
      ...fields,
    };
    const matching = usable().filter((hook) => hook.name === event && isFor(hook, about, places.workspace));
    const distinct = new Map(
      matching.map((hook) => [[hook.plugin?.root, hook.value.command, hook.value.args].join(), hook]),
    );
    const answers = await Promise.all(
      [...distinct.values()].map(async (hook): Promise<Answer> => {
        const held = hook.held() && `The ${titleOf(hook)} did not run. ${hook.held()}`;
        // Editing a guard's script must not get the agent past it.
        if (held) return { warning: held, ask: held };
        if (!hook.value.async) return runHook(api, hook, input, turnNow()?.signal);
        unawaited(runHook(api, hook, input).then(({ warning }) => warn(warning)));
        return {};
      }),
    );
    for (const { warning } of answers) warn(warning);
    if (gather(answers, "halt")) turnNow()?.abort({ outcome: "blocked", reason: gather(answers, "halt") });
    return answers;
  }

  usable();
  api.on("onSettings", () => void usable());
  api.on("diagnose", () =>
    declared().map((hook): Finding => {
      const held = hook.held();
      const { state, detail } = flawOf(hook) ?? {
        state: held ? "skipped" : "ok",
        detail: held ?? (leavesSandbox(api, hook) ? "Runs outside the sandbox." : ""),
      };
      return { area: "hooks", name: titleOf(hook), state, detail: `${detail} In ${hook.source}`.trim() };
    }),
  );
  api.on("duringStep", () => {
    for (const hook of declared())
      if (flawOf(hook)?.state === "broken")
        warn(`The ${titleOf(hook)} in ${hook.source} is skipped. ${flawOf(hook)!.detail}`);
  });
  return { fire, unawaited, finish: () => within(PARTING_MS, Promise.all(background)) };
}
