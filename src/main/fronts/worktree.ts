// `--worktree`: a run in a copy of the workspace.
import { inert } from "../../base/text.ts";
import { isUntouched, keptBecause, mergeBack } from "../../features/delegate/worktree/merge.ts";
import { createWorktree, type Origin } from "../../features/delegate/worktree/worktree.ts";
import type { Params } from "../../protocol/methods.ts";
import { withSession } from "../local.ts";

type OpenParams = Params<"session.open">;

const say = (text: string) => void process.stderr.write(`${inert(text)}\n`);

export async function inWorktree(params: OpenParams, run: (params: OpenParams) => Promise<number>): Promise<number> {
  const { workspace, trust, settings } = params;
  const atOrigin = <Value>(work: (origin: Origin) => Promise<Value>) =>
    withSession({ workspace, trust, settings: { ...settings, bare: true, profile: "build" } }, (_, api) => work(api));
  const tree = await atOrigin((origin) => createWorktree(origin, "run"));
  say(`Working in ${tree.path}, a copy of the workspace as it is now, without the files that git ignores.`);
  let code: number | undefined;
  try {
    code = await run({ ...params, worktree: tree.path });
  } finally {
    const merged = await atOrigin(async (origin) => {
      if (code === 0 || (await isUntouched(origin, tree))) return mergeBack(origin, tree, () => true);
      return { clean: false, text: keptBecause(tree, "the run did not end well") };
    });
    say(merged.text);
    if (!merged.clean) code ||= 1;
  }
  return code;
}
