// Which of a turn's changes are one sub-agent's, where several record into it at once.
import type { ToolResult } from "../../../plugin/tool.ts";
import { shown, toRaw } from "../store/paths.ts";
import type { Recorder } from "./recorder.ts";

/** Who last named each path to a file tool. What another's command sees change there is not that command's work. */
const writers = new WeakMap<Recorder, Map<string, Set<string>>>();

export async function noteOwn(recorder: Recorder, own: Set<string>, paths: string[], call: () => Promise<ToolResult>) {
  const { changes, store } = recorder;
  const named = writers.get(recorder) ?? new Map<string, Set<string>>();
  writers.set(recorder, named);
  const [from, written] = [changes.length, paths.map(toRaw)];
  for (const path of written) named.set(path, own);
  const result = await call();
  const byCommand = changes
    .slice(from)
    .filter(({ path, before, after }) => (named.get(path) ?? own) === own && (after ?? before)?.kind !== "folder")
    .map(({ path }) => path);
  for (const path of written.length === 0 ? byCommand : result.isError ? [] : written)
    own.add(shown(path, store.workspace));
  return result;
}
