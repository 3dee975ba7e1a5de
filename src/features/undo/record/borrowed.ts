// Which of a turn's changes are one sub-agent's, where several record into it at once.
import type { PluginApi, Turn } from "../../../plugin/plugin.ts";
import type { ToolResult } from "../../../plugin/tool.ts";
import { shown, toRaw } from "../store/paths.ts";
import { type Mark, trackerOf } from "../turns.ts";
import type { Recorder } from "./recorder.ts";

/** Who last named each path to a file tool. What another's command sees change there is not that command's work. */
const writers = new WeakMap<Recorder, Map<string, Set<string>>>();

export async function noteOwn(api: PluginApi, turn: Turn, paths: string[], call: () => Promise<ToolResult>) {
  const [recorder, own] = [await trackerOf(api).recorder(turn), trackerOf(api).own!];
  const { changes, store } = recorder;
  const named = writers.get(recorder) ?? new Map<string, Set<string>>();
  writers.set(recorder, named);
  const [from, written] = [changes.length, paths.map(toRaw)];
  const [hadCompany, callsBefore] = [recorder.isBusy(), recorder.calls()];
  for (const path of written) named.set(path, own);
  const result = await call();
  const byCommand = changes
    .slice(from)
    .filter(({ path, before, after }) => (named.get(path) ?? own) === own && (after ?? before)?.kind !== "folder")
    .map(({ path }) => path);
  for (const path of written.length === 0 ? byCommand : result.isError ? [] : written)
    own.add(shown(path, store.workspace));
  if (written.length === 0 && byCommand.length > 0 && (hadCompany || recorder.calls() > callsBefore + 1))
    api.session.append({ type: "plugin.recorded", plugin: "undo", data: { overlapped: true } satisfies Mark });
  return result;
}
