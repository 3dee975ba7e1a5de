// Runs the check, keeps its receipt, and hands a failure back to the model.
import { createCapture } from "../../../base/capture.ts";
import { formatMs, toMs } from "../../../base/duration.ts";
import { createScreen } from "../../../base/screen.ts";
import { count, oneLine } from "../../../base/text.ts";
import type { Ending, PluginApi, Turn } from "../../../plugin/plugin.ts";
import type { Recorder } from "../record/recorder.ts";
import { trackerOf } from "../turns.ts";
import { fingerprint } from "./fingerprint.ts";

const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?|e2e|testdata|__snapshots__)\//i;
const TEST_FILE = /(^|\/)(tests?[_.][^/]*|conftest\.py|[^/]*([._-](test|spec)s?\.[^/]+|[a-z](Tests?|Spec)\.\w+))$/;
export const testsAmong = (paths: string[]) => paths.filter((path) => TEST_FOLDER.test(path) || TEST_FILE.test(path));

export type Checker = ReturnType<typeof createChecker>;

export function createChecker(api: PluginApi) {
  const tracker = trackerOf(api);
  const handedBack = new WeakMap<Turn, number>();
  /** Without snapshots, any call that can change files makes a receipt stale. */
  const callsAtCheck = new WeakMap<Turn, number>();

  const treeOf = ({ store, snapshots, failure }: Recorder) => (failure() ? null : fingerprint(store, snapshots));

  function isStale(turn: Turn, recorder: Recorder): boolean {
    const tree = treeOf(recorder);
    return tree === null ? recorder.calls() !== callsAtCheck.get(turn) : tree !== turn.report.check?.tree;
  }

  async function execute(command: string, signal: AbortSignal) {
    const limit = toMs(api.settings.verify_timeout);
    const timeout = AbortSignal.timeout(limit);
    const [screen, capture] = [createScreen(), createCapture(api.session.blobs.folder)];
    const mask = api.secrets.masker();
    const { exitCode, notes } = await api.exec.run({
      command,
      cwd: api.places.workspace,
      signal: AbortSignal.any([signal, timeout]),
      onOutput: (chunk) => capture.add(mask(screen(chunk))),
    });
    capture.add(mask(screen()) + mask());
    const ending = timeout.aborted
      ? `was stopped after ${formatMs(limit)} (verify_timeout)`
      : `exited with ${exitCode}`;
    return { exitCode, ending, output: [capture.finish().trimEnd() || "(no output)", ...notes].join("\n") };
  }

  /** Runs the check, unless it has passed on these very files. Gives the failure, if there is one. */
  async function check(turn: Turn): Promise<{ ending: string; text: string } | undefined> {
    const command = api.settings.verify!;
    const recorder = await tracker.recorder(turn);
    if (turn.report.check?.passed) {
      await recorder.reconcile();
      if (!isStale(turn, recorder)) return undefined;
    }
    api.note(`Running the check: ${oneLine(command)}`);
    const { exitCode, ending, output } = await recorder.running(() => execute(command, turn.signal));
    turn.signal.throwIfAborted();
    await recorder.reconcile();
    callsAtCheck.set(turn, recorder.calls());
    turn.report.check = {
      command,
      passed: exitCode === 0,
      exitCode,
      tree: treeOf(recorder),
      stale: false,
      testsChanged: [],
    };
    if (exitCode === 0) return undefined;
    api.note(`The check ${ending}.`, { level: "warning", view: { type: "terminal", command, output, exitCode } });
    return { ending, text: `The check \`${command}\` ${ending}:\n\n${output}` };
  }

  return {
    check,

    /** The model says that it is done. */
    async judge(turn: Turn): Promise<"continue" | Ending | void> {
      const failure = await check(turn);
      if (!failure) return;
      const times = handedBack.get(turn) ?? 0;
      if (times >= api.settings.verify_attempts) {
        const tries = times > 0 ? `, after ${count(times, "attempt")} to mend it` : "";
        return { outcome: "check_failed", reason: `The check ${failure.ending}${tries}.` };
      }
      handedBack.set(turn, times + 1);
      api.tell(
        `${failure.text}\n\nThe work is not done until this passes. Fix the cause, and do not weaken the check or its tests. It runs again when you stop.`,
      );
      return "continue";
    },

    /** The recorder has taken its last look by now. */
    async finish(turn: Turn): Promise<void> {
      const stale = isStale(turn, await tracker.recorder(turn));
      Object.assign(turn.report.check!, { stale, testsChanged: testsAmong(turn.report.filesChanged) });
    },
  };
}
