// git_commit: replays the agent's own changes onto HEAD, whatever else the files and the index hold.
import { UserError } from "../../../base/errors.ts";
import { isWithin } from "../../../base/files.ts";
import { tail } from "../../../base/text.ts";
import type { PluginApi, Turn } from "../../../plugin/plugin.ts";
import { isUndone, loadTurn, turnsIn } from "../revert/history.ts";
import { merge } from "../../../base/merge.ts";
import { byPath, readReviewed, versionsIn } from "../store/journal.ts";
import { shown, toRaw } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import { type Change, isFileOrLink, type Version } from "../store/version.ts";
import { mark, trackerOf } from "../turns.ts";
import type { Checker } from "./check.ts";
import { type Content, LINK_MODE, type Repository, withRepository } from "./repository.ts";

const same = (a: Content, b: Content) => (a && b ? a.mode === b.mode && a.bytes.equals(b.bytes) : a === b);

function contentOf(store: Store, path: string, version: Version | undefined): Content {
  if (version?.kind === "link") return { mode: LINK_MODE, bytes: Buffer.from(version.stamp, "latin1") };
  if (version?.kind !== "file") return undefined;
  const bytes = store.read(version);
  if (!bytes) throw new UserError(`Nothing was committed: there is no snapshot of ${shown(path, store.workspace)}.`);
  return { mode: version.mode & 0o100 ? "100755" : "100644", bytes };
}

/** `onto` with the change from `before` to `after`, or false where they clash. */
function replay(onto: Content, before: Content, after: Content): Content | false {
  if (same(onto, before) || same(onto, after)) return after;
  const bytes = onto && before && after && merge(before.bytes, onto.bytes, after.bytes);
  return bytes ? { mode: before.mode === after.mode ? onto.mode : after.mode, bytes } : false;
}

/** What the agent has changed since its last commit, less the hunks that the user has reverted. */
async function uncommitted(api: PluginApi, turn: Turn): Promise<Change[]> {
  const recorder = await trackerOf(api).recorder(turn);
  await recorder.pinChanges();
  if (recorder.failure())
    throw new UserError(`Nothing was committed: this turn's changes are not known, as ${recorder.failure()}.`);
  const last = trackerOf(api).past().committed;
  const changes: Change[][] = [];
  for (const id of turnsIn(api.session.events())) {
    if (last && id < last.turn) continue;
    if (!isUndone(recorder.store, id)) {
      const all = id === recorder.id ? recorder.changes : ((await loadTurn(api, recorder.store, id))?.changes ?? []);
      changes.push(id === last?.turn ? all.slice(last.count) : all);
    }
    changes.push(readReviewed(recorder.store, id));
  }
  return changes.flat().filter(({ path }) => isWithin(path, toRaw(api.places.workspace)));
}

const isKept = (version: Version | undefined) => version?.kind !== "file" || version.copy !== undefined;

/** `head` with one path's changes, or false where they build on work that it lacks. */
function withChanges(store: Store, path: string, head: Content, changes: Change[]): Content | false {
  const content = (version?: Version) => contentOf(store, path, version);
  // Whatever led up to the file as HEAD has it is committed already.
  const fresh = changes.slice(changes.findLastIndex(({ after }) => isKept(after) && same(content(after), head)) + 1);
  return (byPath(store, fresh).get(path) ?? []).reduce<Content | false>(
    (onto, { before, after }) => onto !== false && replay(onto, content(before), content(after)),
    head,
  );
}

async function commit(git: Repository, store: Store, changes: Change[], message: string): Promise<string> {
  const toCommit: string[] = [];
  const toStage: string[] = [];
  const names: string[] = [];
  const ofPath = new Map<string, Change[]>(changes.map(({ path }) => [path, []]));
  for (const change of changes) ofPath.get(change.path)!.push(change);
  for (const [path, runs] of byPath(store, changes)) {
    const name = path.slice(toRaw(store.workspace).length + 1);
    if (!versionsIn(runs).some(isFileOrLink) || !(await git.owns(name))) continue;
    const [head, staged] = [await git.read("draft", name), await git.read("user", name)];
    const next = withChanges(store, path, head, ofPath.get(path)!);
    if (next !== false && same(next, head)) continue;
    const nextStaged = next !== false && replay(staged, head, next);
    if (next === false || nextStaged === false) {
      throw new UserError(
        `Nothing was committed: your changes to ${shown(path, store.workspace)} cannot be parted from the user's uncommitted work there. Leave the commit to the user.`,
      );
    }
    toCommit.push(await git.entry(name, next));
    toStage.push(same(next, nextStaged) ? toCommit.at(-1)! : await git.entry(name, nextStaged));
    names.push(shown(path, store.workspace));
  }
  if (names.length === 0) throw new UserError("Nothing was committed: you have no uncommitted changes.");
  await git.update("draft", toCommit);
  const output = await git.commit(message);
  // Otherwise the user's index would show the commit as taken back.
  await git.update("user", toStage);
  return `${output}\nCommitted: ${tail(names.join(", "), 4000)}`;
}

export async function commitIfGreen(api: PluginApi, checker: Checker, turn: Turn, message: string): Promise<string> {
  if (!api.settings.verify?.trim())
    throw new UserError(
      "Nothing was committed: git_commit needs a check to pass, and the user has set none (--verify).",
    );
  const failure = await checker.check(turn);
  if (failure) throw new UserError(`Nothing was committed. ${failure.text}`);

  const recorder = await trackerOf(api).recorder(turn);
  const changes = await uncommitted(api, turn);
  const result = await withRepository(api, turn.signal, (git) => commit(git, recorder.store, changes, message));
  mark(api, { turn: recorder.id, count: recorder.changes.length });
  return result;
}
