// An agent's runs, read from the logs of its sessions, and what they did to files.
import { statSync } from "node:fs";
import { UserError } from "../base/errors.ts";
import { head, oneLine } from "../base/text.ts";
import { type Outcome, undoTurns } from "../features/undo/revert/actions.ts";
import { isUndone, loadTurn, turnsIn } from "../features/undo/revert/history.ts";
import { diffOf, fileChanges } from "../features/undo/revert/words.ts";
import { openStore } from "../features/undo/store/store.ts";
import { pluginApi } from "../host/plugin-api.ts";
import type { Event } from "../protocol/events.ts";
import type { AgentTurn } from "../protocol/groups/agents.ts";
import { textOf } from "../protocol/parts.ts";
import type { FileDiff } from "../protocol/views.ts";
import { logPath, readEvents } from "../session/shelf.ts";
import type { Household } from "./household.ts";

const LONGEST_RESULT = 4000;

/** An agent's sessions that have a log, the latest first. */
export function chaptersOf({ ledger, home }: Household, agent: string) {
  return [...ledger.chapters.values()]
    .flatMap((chapter) => {
      if (!("agent" in chapter.to) || chapter.to.agent !== agent) return [];
      const written = statSync(logPath(home, chapter.session), { throwIfNoEntry: false })?.mtimeMs;
      return {
        ...chapter,
        thread: chapter.to.thread,
        at: Math.ceil(written ?? chapter.at),
        hasLog: written !== undefined,
      };
    })
    .sort((a, b) => b.at - a.at);
}

/** Each turn that has ended, with undo's names for what it changed. */
function* turnsOf(home: string, session: string): Generator<[AgentTurn, snapshots: string[]]> {
  let [start, message, marks] = [0, "", [] as Event[]];
  for (const event of readEvents(home, session)) {
    if (event.type === "turn.started") [start, message, marks] = [event.seq, "", []];
    if (event.type === "message.added" && event.inputId) message ||= oneLine(textOf(event.parts.slice(-1)));
    if (event.type === "plugin.recorded") marks.push(event);
    if (event.type !== "turn.ended") continue;
    const { at, outcome, result, reason, cost, filesChanged } = event;
    const id = `${session.slice(0, 8)}:${start}`;
    yield [
      { id, at, session, message, outcome, result: head(result, LONGEST_RESULT), reason, cost, filesChanged },
      turnsIn(marks),
    ];
  }
}

export function logOf(household: Household, agent: string, limit: number): AgentTurn[] {
  let turns: AgentTurn[] = [];
  for (const { session, thread, at, hasLog } of chaptersOf(household, agent)) {
    if (turns.length === limit && at < turns.at(-1)!.at) break;
    const own = hasLog ? Array.from(turnsOf(household.home, session), ([turn]) => ({ ...turn, thread })) : [];
    turns = [...turns, ...own.reverse()].sort((a, b) => b.at - a.at).slice(0, limit);
  }
  return turns;
}

async function snapshotsOf(household: Household, agent: string, id: string) {
  const chapter = chaptersOf(household, agent).find(
    ({ session, hasLog }) => hasLog && id.startsWith(`${session.slice(0, 8)}:`),
  );
  const [, turns] = (chapter && [...turnsOf(household.home, chapter.session)].find(([turn]) => turn.id === id)) ?? [];
  if (!turns) throw new UserError(`${agent} has no run ${id}. \`snaffle agents log ${agent}\` lists them.`);
  const api = pluginApi("undo", await household.sessions.open(chapter!.session));
  return { api, turns, store: openStore(api.places) };
}

export async function diffOfRun(household: Household, agent: string, id: string): Promise<FileDiff[]> {
  const { api, turns, store } = await snapshotsOf(household, agent, id);
  const journals = await Promise.all(turns.map((turn) => loadTurn(api, store, turn)));
  if (journals.includes(undefined)) throw new UserError(`The snapshots of ${id} are no longer kept.`);
  return fileChanges(
    store,
    journals.flatMap((journal) => journal!.changes),
  ).map((change) => diffOf(store, change));
}

export async function revertRun(household: Household, agent: string, id: string, force?: boolean): Promise<Outcome> {
  const { api, turns, store } = await snapshotsOf(household, agent, id);
  const standing = turns.filter((turn) => !isUndone(store, turn));
  if (standing.length === 0) return { text: `${id} changed no files, or has been reverted already.`, done: "not" };
  return undoTurns(api, standing, { yes: true, force, ask: api.ask });
}
