// A long stretch of reading without acting, in the profile whose job is to act.
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Effect } from "../../plugin/tool.ts";

/** Commands that only look. This decides on a nudge and never on safety, so a rough match will do. */
const LOOKING = /^\s*(cat|cd|find|grep|head|ls|nl|rg|sed -n|tail|tree|wc|git (blame|diff|grep|log|show|status))(\s|$)/;

const onlyLooks = (effect: Effect) =>
  effect.kind === "read" ||
  (effect.kind === "run" &&
    !/(?<!2)>/.test(effect.command) &&
    effect.command
      .trim()
      .split(/&&|\|\|?|[;\n]/)
      .every((part) => LOOKING.test(part)));

export function guardReading(api: PluginApi): void {
  let steps = 0;
  let step: "read" | "acted" | undefined;

  api.on("aroundTool", async ({ effects }, next) => {
    if (api.settings.profile !== "build" || effects.length === 0) return next();
    step = step !== "acted" && effects.every(onlyLooks) ? "read" : "acted";
    const cap = api.settings.guards.reading_cap;
    if (step === "acted" || cap === 0 || steps < cap) return next();
    const content = `Not run: you have only read for ${cap} steps. Make a change, run a check, or answer with what you know.`;
    return { content, isError: true };
  });

  api.on("beforeStep", () => {
    if (step === "acted") steps = 0;
    if (step === "read" && ++steps === api.settings.guards.reading_nudge)
      api.tell(
        `You have only read for ${steps} steps. If the task needs a change, start on it. If it needs an answer and you have enough, give it.`,
      );
    step = undefined;
  });

  api.on("onInput", () => {
    steps = 0;
    step = undefined;
  });
}
