// A batch on one machine: every session lives in this process.
import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { inParallel } from "../base/queue.ts";
import { claimLog } from "../host/claim.ts";
import { logPath, newSessionId } from "../session/shelf.ts";
import type { Batch, Crew, Job } from "./batch.ts";
import { openCheckouts } from "./git/checkouts.ts";
import { type Ended, endedBy, folderOf, isUnfinished, ranOutOfMoney, runTask, type Setting } from "./run.ts";
import { batchBudget, type Shares } from "./shares.ts";

export function localCrew({ git, places, folder, ledger, dollars }: Batch, host: Setting["host"], slots: number): Crew {
  return {
    // A run that the ledger has dropped starts afresh.
    forget: async () => {},
    async work(jobs, { onEnded, onProgress, signal }) {
      const checkouts = await openCheckouts(git, join(folder, "checkouts"), (key) => {
        const started = ledger.started.get(key);
        return started !== undefined && !ledger.ended.has(key) && existsSync(logPath(places.home, started.session));
      });
      setMaxListeners(0, signal);
      let [running, hasMoney] = [0, ledger.spent < (dollars ?? Infinity)];
      const shares: Shares = {
        budget: dollars === undefined ? undefined : batchBudget(dollars, ledger.spent),
        pauses: new Map(),
        charge(spent) {
          ledger.record({ type: "spent", dollars: spent });
          onProgress(running, ledger.spent);
        },
      };

      async function run(job: Job): Promise<Ended> {
        const earlier = checkouts.holdsWork(job.key) ? ledger.started.get(job.key) : undefined;
        const checkout = await checkouts.take(job.key, { ...job.start, commit: earlier?.commit ?? job.start.commit });
        // Named for the checkout, so that `--continue` in the user's folder does not find it.
        const session = earlier?.session ?? newSessionId(checkout.top);
        ledger.record({ type: "started", run: job.key, commit: checkout.commit, session });
        const claim = await claimLog(
          { ...places, workspace: job.task.workspace ?? folderOf(checkout) },
          session,
          "refuse",
        );
        const ended = await runTask(job, { host, claim, checkout, shares, signal }).finally(claim.release);
        if (!isUnfinished(ended.record)) ledger.record({ type: "ended", run: job.key, ended });
        if (isUnfinished(ended.record) && (earlier || ended.tree || ended.record.num_turns > 0)) checkout.keep();
        else await checkout.release();
        return ended;
      }

      await inParallel(jobs, slots, async (job) => {
        let ended = ledger.ended.get(job.key)?.ended;
        if (!ended && (signal.aborted || !hasMoney)) return;
        onProgress(++running, ledger.spent);
        ended ??= await run(job).catch((error: unknown) => endedBy(error, job.start.commit));
        hasMoney &&= !ranOutOfMoney(ended);
        onProgress(--running, ledger.spent);
        await onEnded(job, ended);
      }).finally(checkouts.close);
      return hasMoney ? undefined : "money";
    },
  };
}
