// `--worktree`: a run in a copy of the workspace.
import { isUntouched, keptBecause, mergeBack, pathsToMerge } from "../../features/delegate/worktree/merge.ts";
import { createWorktree, type Worktree } from "../../features/delegate/worktree/worktree.ts";
import { createRecorder } from "../../features/undo/record/recorder.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Params } from "../../protocol/methods.ts";
import { withSession } from "../local.ts";
import { say } from "../output.ts";

type OpenParams = Params<"session.open">;

/** So that `snaffle undo` takes it back. */
async function mergeAsTurn(api: PluginApi, tree: Worktree) {
  const id = `${Date.now()}-${api.session.id}`;
  const recorder = createRecorder(api, { id, prompt: `merge ${tree.branch}`, mark() {}, warnOnce: say });
  // The merge itself says why it cannot be planned.
  const paths = await pathsToMerge(api, tree).catch(() => []);
  return recorder.writing(paths, () => mergeBack(api, tree, () => true)).finally(recorder.end);
}

export async function inWorktree(params: OpenParams, run: (params: OpenParams) => Promise<number>): Promise<number> {
  const { workspace, trust, settings } = params;
  const atOrigin = <Value>(work: (origin: PluginApi) => Promise<Value>) =>
    withSession({ workspace, trust, settings: { ...settings, bare: true, profile: "build" } }, (_, api) => work(api));
  const tree = await atOrigin((origin) => createWorktree(origin, "run"));
  say(`Working in ${tree.path}, a copy of the workspace as it is now, without the files that git ignores.`);
  let code: number | undefined;
  try {
    code = await run({ ...params, worktree: tree.path });
  } finally {
    const merged = await atOrigin(async (origin) => {
      if (code === 0 || (await isUntouched(origin, tree))) return mergeAsTurn(origin, tree);
      return { clean: false, text: keptBecause(tree, "the run did not end well") };
    });
    say(merged.text);
    if (!merged.clean) code ||= 1;
  }
  return code;
}
