// Snapshots around every change that the agent makes, and the commands that take changes back.
import type { Plugin, PluginApi, Turn } from "../../plugin/plugin.ts";
import type { Call } from "../../plugin/tool.ts";
import { trackerOf } from "./turns.ts";

export { verify } from "./verify/index.ts";

/** Long enough for the request to arrive first. An instant reply then costs nothing at all. */
const BASELINE_DELAY_MS = 5;

const mayChangeAnything = ({ tool, args, effects }: Call) =>
  effects.some((effect) => effect.kind === "run" || (effect.kind === "external" && !effect.readOnly)) ||
  // As for a command that outlived its timeout.
  (tool.name === "process" && (args as { action: string }).action === "wait");

function recordTurns(api: PluginApi): void {
  const tracker = trackerOf(api);
  let current: Turn | undefined;
  let timer: NodeJS.Timeout | undefined;

  api.on("beforeStep", async (turn) => {
    if (turn.report.steps > 0 || tracker.past().turns.size === 0) return;
    await (await import("./revert/news.ts")).catchUpOnTurns(api, tracker.past());
  });

  api.on("duringStep", (turn) => {
    if (current === turn || tracker.own || (api.parent && api.readOnly) || !api.settings.undo.enabled) return;
    current = turn;
    const prepare = async () => (await tracker.recorder(turn)).prepare();
    timer = setTimeout(() => prepare().catch(() => {}), BASELINE_DELAY_MS);
  });

  api.on("aroundTool", async (made, next, turn) => {
    const paths = made.effects.flatMap((effect) => (effect.kind === "write" ? effect.path : []));
    const write = paths.length > 0 ? async () => (await tracker.recorder(turn)).writing(paths, next) : next;
    // A read-only sub-agent changes nothing, and must not take the blame for others.
    const runs = mayChangeAnything(made) && !(api.parent && api.readOnly);
    const call = runs ? async () => (await tracker.recorder(turn)).running(write) : write;
    if (!tracker.own || call === next) return call();
    return (await import("./record/sub-agents.ts")).noteOwn(api, turn, paths, call);
  });

  api.on("afterTurn", async (turn) => {
    clearTimeout(timer);
    current = undefined;
    turn.report.filesChanged = tracker.own
      ? [...tracker.own].sort()
      : ((await (await tracker.started(turn))?.end()) ?? []);
  });
}

const COMMANDS = {
  diff: "Show what the agent's last turn changed",
  undo: "Take back the last turn's changes to files, keeping your own edits",
  redo: "Take back an undo",
  rewind: "Go back to before one of your messages: the conversation, the files or both",
};

export const undo: Plugin = {
  name: "undo",
  setup(api) {
    recordTurns(api);
    for (const name of ["diff", "undo", "redo", "rewind"] as const) {
      api.command({
        name,
        description: COMMANDS[name],
        argument: name === "undo" ? "[--yes] [--force]" : undefined,
        needsIdle: true,
        run: async (argument, signal) => (await import("./revert/slash.ts"))[name](api, signal, argument),
      });
    }
  },
};
