// Plans and changes, for people.
import { hunksBetween } from "../../../base/diff.ts";
import { formatTime } from "../../../base/format.ts";
import { count, firstFew } from "../../../base/text.ts";
import type { Question } from "../../../protocol/questions.ts";
import type { FileDiff } from "../../../protocol/views.ts";
import { REGENERATED } from "../record/coverage.ts";
import { byPath, type Journal, startOf } from "../store/journal.ts";
import { shown } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import type { Change, Version } from "../store/version.ts";
import { HOLDS_MORE, type Left, type Plan, type Step } from "./plan.ts";

const MOST_LISTED = 200;

export const titleOf = (id: string, journal?: Journal): string =>
  `the turn of ${formatTime(startOf(id))}${journal?.prompt ? ` ("${journal.prompt}")` : ""}`;

/** A name with a line break in it must not pass for two entries. */
function nameOf({ workspace }: Store, path: string): string {
  const name = shown(path, workspace);
  return /[\0-\x1f]/.test(name) ? JSON.stringify(name) : name;
}

function listed(heading: string, lines: string[], most = MOST_LISTED): string[] {
  return lines.length > 0 ? [heading, ...firstFew(lines, most).map((line) => `  ${line}`)] : [];
}

function stepLine(store: Store, { path, before, after, others }: Step, done: boolean): string {
  const verb = after ? "restore" : "remove";
  const slash = (after ?? before)?.kind === "folder" ? "/" : "";
  return `${(done ? `${verb}d` : verb).padEnd(8)} ${nameOf(store, path)}${slash}${others ? ` (other edits ${others})` : ""}`;
}

const leftLines = (store: Store, left: Left[]) => left.map(({ path, why }) => `${nameOf(store, path)}: ${why}`);

/** Leaving these loses nothing that the user could want back. */
export const isHarmless = ({ why }: Left): boolean => why === REGENERATED || why === HOLDS_MORE;

export const needsAsking = ({ steps, left }: Plan): boolean =>
  steps.some(({ probable, others }) => probable || others) || left.some(({ conflict }) => conflict);

export function questionFor(store: Store, title: string, { steps, left }: Plan): Question {
  const lines = (probable: boolean) =>
    steps.filter((step) => step.probable === probable).map((step) => stepLine(store, step, false));
  const text = [
    ...listed("Changed by the agent's file tools:", lines(false)),
    ...listed("Changed while its commands ran, so probably by them:", lines(true)),
    ...listed("Will be left as they are:", leftLines(store, left)),
  ].join("\n");
  const clashes = left.filter(({ conflict }) => conflict).length;
  return {
    kind: "choice",
    title: `Undo ${title}?`,
    view: { type: "text", text },
    choices: [
      { id: "yes", label: "Undo" },
      ...(clashes ? [{ id: "force", label: `Undo, and overwrite other edits in ${count(clashes, "file")}` }] : []),
      { id: "no", label: "Cancel" },
    ],
  };
}

export function outcomeLines(store: Store, verb: "Undid" | "Redid", title: string, { steps, left }: Plan): string[] {
  const whole = left.every(isHarmless);
  const lines = steps.map((step) => stepLine(store, step, true));
  const nothing = whole ? `Nothing was left to restore of ${title}.` : `Could not restore anything of ${title}.`;
  return [
    ...(lines.length > 0 ? listed(`${verb} ${whole ? "" : "part of "}${title}:`, lines) : [nothing]),
    ...listed("Not restored:", leftLines(store, left), Infinity),
  ];
}

/** What the turn did, or may have done, that lies beyond undo. */
export function caveats(store: Store, { ending }: Journal, { left }: Plan): string[] {
  const names = (paths: string[] = []) => paths.map((path) => nameOf(store, path));
  const folders = names(ending?.uncovered?.filter((path) => !left.some((each) => each.path === path)));
  return [
    ...listed("Changed after snaffle was killed, so left as they are:", names(ending?.afterKill)),
    ...(folders.length > 0
      ? [`Dependency and build folders are not covered: ${firstFew(folders, 5).join(", ")}.`]
      : []),
    ...(ending?.headMoved ? ["HEAD moved during the turn. Undo leaves git's history, branches and index alone."] : []),
  ];
}

function textOf(store: Store, version: Version | undefined): string | undefined {
  if (!version || version.kind === "folder") return "";
  const bytes = version.kind === "link" ? Buffer.from(`${version.stamp}\n`, "latin1") : store.read(version);
  return bytes?.includes(0) ? undefined : bytes?.toString();
}

export function diffOf(store: Store, { path, before, after }: Change): FileDiff {
  const [old, now] = [textOf(store, before), textOf(store, after)];
  const sides = [before, after].flatMap((version) => version ?? []);
  const notes = [
    sides.find(({ why }) => why)?.why ?? ((old === undefined || now === undefined) && "not shown as text"),
    sides.some(({ kind }) => kind === "link") && "a link",
    before?.kind === after?.kind &&
      before?.mode !== after?.mode &&
      `mode ${before?.mode.toString(8)} to ${after?.mode.toString(8)}`,
  ];
  return {
    path: shown(path, store.workspace),
    change: before ? (after ? "changed" : "removed") : "added",
    hunks: old === undefined || now === undefined ? "" : hunksBetween(old, now),
    note: notes.filter(Boolean).join("; ") || undefined,
  };
}

/** The agent's changes only: a file that someone else edited in between appears once for each side of that. */
export const fileChanges = (store: Store, changes: Change[]): Change[] =>
  [...byPath(store, changes)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([, runs]) => runs)
    .filter(({ before, after }) => [before, after].some((version) => version && version.kind !== "folder"));
