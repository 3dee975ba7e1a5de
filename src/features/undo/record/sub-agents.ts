// Which of a turn's changes are one sub-agent's, where several record into it at once.
import type { PluginApi, Turn } from "../../../plugin/plugin.ts";
import type { ToolResult } from "../../../plugin/tool.ts";
import { shown, toRaw } from "../store/paths.ts";
import { type Mark, trackerOf } from "../turns.ts";
import type { Recorder } from "./recorder.ts";

interface Crowd {
  /** Who last named each path to a file tool. What another's command sees change there is not that command's work. */
  named: Map<string, Set<string>>;
  /** Counts of the sub-agents' commands. */
  begun: number;
  ended: number;
}

const crowds = new WeakMap<Recorder, Crowd>();

export async function noteOwn(api: PluginApi, turn: Turn, paths: string[], call: () => Promise<ToolResult>) {
  const [recorder, own] = [await trackerOf(api).recorder(turn), trackerOf(api).own!];
  const { changes, store } = recorder;
  const crowd: Crowd = crowds.get(recorder) ?? { named: new Map(), begun: 0, ended: 0 };
  crowds.set(recorder, crowd);
  const { named, ended: endedBefore } = crowd;
  const [from, written] = [changes.length, paths.map(toRaw)];
  const commands = written.length === 0 ? 1 : 0;
  crowd.begun += commands;
  for (const path of written) named.set(path, own);
  const result = await call().finally(() => (crowd.ended += commands));
  const byCommand = changes
    .slice(from)
    .filter(({ path, before, after }) => (named.get(path) ?? own) === own && (after ?? before)?.kind !== "folder")
    .map(({ path }) => path);
  for (const path of commands ? byCommand : result.isError ? [] : written) own.add(shown(path, store.workspace));
  if (commands && byCommand.length > 0 && crowd.begun - endedBefore > 1)
    api.session.append({ type: "plugin.recorded", plugin: "undo", data: { overlapped: true } satisfies Mark });
  return result;
}
