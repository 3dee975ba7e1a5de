// What the front's own commands do. This loads when one is first run.
import { UserError } from "../../base/errors.ts";
import { formatTime } from "../../base/format.ts";
import { count } from "../../base/text.ts";
import { helpView } from "../shared/completion.ts";
import { copyText, pastedPicture } from "./clipboard.ts";
import { KEYS } from "./commands.ts";
import type { Desk, Which } from "./desk.ts";
import { piecesOf } from "./draw/pieces.ts";
import { readPicture, shortPath } from "./paths.ts";
import { themeNames } from "./theme-files.ts";

const MOST_SESSIONS = 500;

const say = (desk: Desk, text: string) => desk.face.show({ kind: "note", level: "info", text });

export function help({ face, commands }: Desk): void {
  face.show({ kind: "view", view: helpView(commands) });
  face.show({ kind: "view", view: { type: "table", columns: ["Key", "Does"], rows: KEYS } });
}

function mustBeIdle(desk: Desk): void {
  if (desk.busy) throw new UserError("The agent is at work. Interrupt it before you change sessions.");
}

/** The mode carries on, so that changing sessions never loosens it. A new session keeps the model too. */
async function change(desk: Desk, which: Which): Promise<void> {
  mustBeIdle(desk);
  const { permission, model, thinking, profile, window, workspace } = desk.status!;
  const kept = which.resume ? { permission } : { permission, profile, thinking, model: window && model };
  const opening = desk.open({ workspace, ...which }).then(async () => {
    const changed = Object.entries(kept).filter(
      ([key, value]) => value && desk.status![key as keyof typeof kept] !== value,
    );
    if (changed.length > 0) await desk.session!.call("session.configure", Object.fromEntries(changed));
    await desk.settleTrust();
    desk.survey();
  });
  // What is entered meanwhile is meant for the next session.
  desk.ready = opening.catch(() => {});
  await opening;
}

export const startNew = (desk: Desk): Promise<void> => change(desk, {});

export async function clear(desk: Desk): Promise<void> {
  mustBeIdle(desk);
  desk.face.clear();
  await startNew(desk);
}

export async function fork(desk: Desk): Promise<void> {
  if (desk.transcript.entries.length === 0) throw new UserError("There is nothing to fork yet.");
  const { id } = desk.status!;
  await change(desk, { resume: id, fork: true });
  say(desk, `This is a fork. /resume ${id.slice(0, 8)} goes back to the original.`);
}

async function pickSession(desk: Desk, workspace: string | undefined): Promise<string | undefined> {
  mustBeIdle(desk);
  const stored = await desk.connection.call("sessions.list", { workspace, limit: MOST_SESSIONS });
  const title =
    stored.length < MOST_SESSIONS ? "Resume a session" : `Resume one of the latest ${MOST_SESSIONS} sessions`;
  const choices = stored
    .filter(({ id, parent }) => id !== desk.status!.id && !parent)
    .map(({ id, title: label, updatedAt, forkOf, workspace: folder }) => ({
      id,
      label,
      detail: [formatTime(updatedAt), forkOf && "fork", !workspace && shortPath(folder, desk.surroundings.userHome)]
        .filter(Boolean)
        .join(" · "),
    }));
  if (choices.length === 0)
    return void say(
      desk,
      workspace
        ? "This folder has no other session. /sessions lists those of every folder."
        : "There is no other session.",
    );
  return (await desk.face.ask({ kind: "choice", title, choices }, { expected: true })).choice;
}

/** `--resume --fork` gives "--fork" as the argument. */
export async function resume(desk: Desk, argument: string): Promise<void> {
  const forking = argument === "--fork";
  const id = (!forking && argument) || (await pickSession(desk, desk.status!.workspace));
  if (!id) return;
  if (desk.status!.id.startsWith(id)) return say(desk, "That is this session.");
  const [found] = await desk.connection.call("sessions.list", { idPrefix: id, limit: 1 });
  if (!found) throw new UserError(`There is no session "${id}". /sessions lists them.`);
  await change(desk, { workspace: found.workspace, resume: id, fork: forking });
}

export async function sessions(desk: Desk): Promise<void> {
  const id = await pickSession(desk, undefined);
  if (id) await resume(desk, id);
}

/** Long code comes in several pieces, of which only the first has a gap before it. */
function lastCode(reply: string): string | undefined {
  const code = piecesOf(reply).filter(({ language }) => language !== undefined);
  return code
    .slice(code.findLastIndex(({ gap }) => gap))
    .map(({ text }) => text)
    .join("\n");
}

export async function copy(desk: Desk, what: string): Promise<void> {
  if (what && what !== "code") throw new UserError("Write /copy, or /copy code.");
  const last = desk.transcript.entries.findLast((entry) => entry.kind === "text");
  const text = last?.kind === "text" && (what ? lastCode(last.text) : last.text.trim());
  if (!text) throw new UserError(what ? "The last reply holds no code block." : "There is no reply to copy yet.");
  const lines = count(text.split("\n").length, "line");
  say(desk, (await copyText(text)) ? `Copied ${lines}.` : `Asked the terminal to copy ${lines}.`);
}

export function image(desk: Desk, file: string): void {
  if (!file) throw new UserError("Name the picture: /image FILE");
  const picture = readPicture(file, desk.status!.workspace, desk.surroundings.userHome);
  if (!picture) throw new UserError(`There is no file ${file}.`);
  desk.face.attach(picture);
}

export async function paste(desk: Desk): Promise<void> {
  desk.face.attach({ label: "clipboard.png", base64: (await pastedPicture()).toString("base64") });
}

export async function theme(desk: Desk, argument: string): Promise<void> {
  const choices = themeNames(desk.surroundings.home).map((id) => ({
    id,
    label: id,
    detail: id === "auto" ? "dark or light, to suit the terminal" : undefined,
  }));
  const question = { kind: "choice" as const, title: "Theme", choices, selected: desk.status!.theme ?? "auto" };
  const name = argument || (await desk.face.ask(question, { expected: true })).choice;
  if (!name) return;
  await desk.face.restyle(name);
  await desk.session!.call("session.command", { name: "config", argument: `set theme ${name}` });
  await desk.refresh();
  say(desk, `Theme: ${name}.`);
}
