// One attempt at one task, in a session of its own. A batch on one machine and a worker both run it with this.
import { existsSync } from "node:fs";
import { join, resolve as resolvePath } from "node:path";
import { messageOf, UserError } from "../base/errors.ts";
import { isWithin, realPath } from "../base/files.ts";
import { resultRecord } from "../client/record.ts";
import { testsAmong } from "../features/undo/verify/check.ts";
import type { Agent } from "../host/agent.ts";
import type { Claim } from "../host/claim.ts";
import { type HostOptions, openAgent } from "../host/open.ts";
import type { Plugin } from "../plugin/plugin.ts";
import type { SettingsLayer } from "../plugin/settings.ts";
import type { TurnReport } from "../protocol/events.ts";
import type { SessionStatus } from "../protocol/methods.ts";
import type { Outcome } from "../protocol/names.ts";
import { emptyReport } from "../session/standing.ts";
import type { Checkout } from "./git/checkouts.ts";
import { OUT_OF_MONEY, type Shares, sharing } from "./shares.ts";

export interface Run {
  prompt: string;
  settings: SettingsLayer;
}

export type ResultRecord = ReturnType<typeof resultRecord>;

/** How a run ended. `tree` is what it made of `commit`, or null if it changed nothing. */
export interface Ended {
  record: ResultRecord;
  commit: string;
  tree: string | null;
  lines: number;
}

export interface Setting {
  host: HostOptions & { trust?: boolean };
  claim: Claim;
  checkout: Checkout;
  shares: Shares;
  /** More plugins, whose hooks come before the usual ones. */
  plugins?: Plugin[];
  signal: AbortSignal;
}

/** A run that ended so goes on where it stopped, the next time that its file is run. */
export const isUnfinished = ({ outcome }: { outcome: Outcome }): boolean =>
  outcome === "error" || outcome === "interrupted";
export const ranOutOfMoney = ({ record }: Ended): boolean => record.reason === OUT_OF_MONEY;

const failure = (error: unknown) => emptyReport({ outcome: "error", reason: messageOf(error) });

/** For a run that got no session. */
export const endedBy = (error: unknown, commit: string): Ended => ({
  record: resultRecord(failure(error), { id: "", path: "" } as SessionStatus),
  commit,
  tree: null,
  lines: 0,
});

const goOn = (folder: string) =>
  `You were cut off, and can now go on with the task. The workspace is ${folder}, with your changes in it. Background processes have ended, and files that git ignores may be gone.`;

/** Plays the task's turn or, if the log has part of one, a turn that finishes it. The report covers them all. */
async function play(agent: Agent, prompt: string, signal: AbortSignal): Promise<TurnReport> {
  const { session } = agent.engine;
  const turns = session.fold<TurnReport[]>(
    () => [],
    (all, event) => void (event.type === "turn.ended" && all.push(event)),
  ).current;
  if (turns.length === 0 || isUnfinished(turns.at(-1)!)) {
    const ended = new Promise<void>((resolve, reject) =>
      session.listen(({ event, failure: fault }) =>
        fault ? reject(new UserError(fault)) : event?.type === "turn.ended" && resolve(),
      ),
    );
    const input =
      session.standing.inputIds.size > 0
        ? { source: "batch", text: goOn(agent.services.places.workspace) }
        : { source: "user", text: prompt };
    const interrupt = () => void agent.interrupt();
    const sent = agent.send(input);
    signal.addEventListener("abort", interrupt);
    if (signal.aborted) interrupt();
    await Promise.all([sent, ended]).finally(() => signal.removeEventListener("abort", interrupt));
  }
  const total = (key: "steps" | "ms") => turns.reduce((sum, turn) => sum + turn[key], 0);
  const last = turns.at(-1)!;
  const denials = turns.flatMap((turn) => turn.denials);
  const outcome = last.outcome === "done" && denials.length > 0 ? "blocked" : last.outcome;
  return { ...last, ...session.standing.spent, outcome, denials, steps: total("steps"), ms: total("ms") };
}

/** The sandbox opens this folder to the task. Neither a row in the database nor a link may lead it out of the checkout. */
export function folderOf({ top, prefix }: Checkout): string {
  const folder = realPath(join(top, prefix));
  if (isWithin(folder, top) && existsSync(folder)) return folder;
  throw new UserError(`Its checkout has no folder ${prefix}.`);
}

export async function runTask(
  run: Run,
  { host, claim, checkout, shares, plugins = [], signal }: Setting,
): Promise<Ended> {
  const [folder, { top, commit, prefix, repository, extras }] = [folderOf(checkout), checkout];
  // --trust is for the commit's settings, and not for those that the task wrote before it was cut off.
  const mayBeForged = host.trust && checkout.isResumed && isWithin(claim.header.workspace, top);
  const workspace = mayBeForged ? resolvePath(await checkout.original(), prefix) : claim.header.workspace;
  const { add_dirs = [], deny = [] } = run.settings.permissions ?? {};
  // A branch cannot hold a change within a submodule, so the check must not pass by one.
  const submodules = (extras?.submodules ?? []).map((name) => `Edit(/${join(top, name)}/**)`);
  const settings: SettingsLayer = {
    ...run.settings,
    // The branch is the record of what changed, so snapshots would only cost time.
    undo: { enabled: false },
    permissions: {
      ...run.settings.permissions,
      add_dirs: prefix ? [...add_dirs, top] : add_dirs,
      deny: [...deny, ...submodules],
    },
  };
  const options = { ...host, repository: repository.folder, plugins: [sharing(shares), ...plugins, ...host.plugins] };
  const opened = { ...claim, header: { ...claim.header, workspace } };
  const agent = await openAgent(options, opened, {
    workspace,
    worktree: workspace === folder ? undefined : folder,
    trust: host.trust,
    settings,
  });
  // Closing ends its processes, so nothing writes while the files are read.
  const report = await play(agent, run.prompt, signal).catch(failure).finally(agent.close);
  await checkout.look();
  const { tree, files, lines } = await checkout.changes();
  const check = report.check && { ...report.check, tree, testsChanged: testsAmong(files) };
  return { record: resultRecord({ ...report, filesChanged: files, check }, agent.status()), commit, tree, lines };
}
