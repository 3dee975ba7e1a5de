// Changing notes, for the `remember` tool and for /memory.
import { dirname } from "node:path";
import { UserError } from "../../base/errors.ts";
import { realPath, writeAtomically } from "../../base/files.ts";
import { formatDay } from "../../base/format.ts";
import { withLock } from "../../base/lock.ts";
import { count } from "../../base/text.ts";
import { makePrivateFolder } from "../../config/places.ts";
import type { CommandOutput, PluginApi } from "../../plugin/plugin.ts";
import { FORMAT_LINE, type Ledger, notesFile, readNotes } from "./notes.ts";

const LONGEST_NOTE = 1000;
export const undated = (note: string) => note.replace(/^\d{4}-\d\d-\d\d /, "");

export async function edit(
  { places, secrets }: Pick<PluginApi, "places" | "secrets">,
  ledger: Ledger,
  { note = "", session = false, forget = "" }: { note?: string; session?: boolean; forget?: string },
): Promise<string> {
  const text = secrets.mask(note).replace(/\s+/g, " ").trim();
  if (!text && !forget) throw new UserError("Give a note, or words of one to forget.");
  if (text.length > LONGEST_NOTE) throw new UserError(`A note has at most ${LONGEST_NOTE} characters. Shorten it.`);
  const file = realPath(notesFile(places));
  makePrivateFolder(dirname(file));
  return withLock(file, () => {
    const before = readNotes(file);
    const all = [...before, ...ledger.current.passing];
    const meant = all.includes(forget) ? [forget] : all.filter((each) => forget && each.includes(forget));
    if (forget && meant.length !== 1)
      throw new UserError(`${count(meant.length, "note")} hold those words, so nothing changed. Quote one note.`);
    const [drop] = meant;
    const notes = before.filter((each) => each !== drop);
    const known = (session ? all : notes).some((each) => each !== drop && undated(each) === text);
    const add = text && !known ? `${formatDay(Date.now())} ${text}` : undefined;
    if (add && !session) notes.push(add);
    if (notes.join() !== before.join())
      writeAtomically(file, `${[FORMAT_LINE, ...notes.map((each) => `- ${each}`)].join("\n")}\n`, 0o600);
    ledger.record({ add, session, drop });
    return add ? "Noted." : drop ? "Forgotten." : "Already noted.";
  });
}

export async function runCommand(api: PluginApi, ledger: Ledger, argument: string): Promise<CommandOutput> {
  const file = notesFile(api.places);
  const { passing } = ledger.current;
  const notes = [...readNotes(file), ...passing];
  if (!argument.trim()) {
    if (notes.length === 0) return "No notes yet. /memory add TEXT makes one.";
    const rows = notes.map((note, index) => [`${index + 1}`, passing.includes(note) ? "session" : "project", note]);
    return [
      { type: "table", columns: ["N", "FOR", "NOTE"], rows },
      { type: "text", text: `The project's notes are in ${file}.` },
    ];
  }
  const [, number, note] = /^(?:add(?=\s)|edit\s+(\d+)|forget\s+(?=\d+$))\s*(.*)$/s.exec(argument.trim()) ?? [];
  if (note === undefined) throw new UserError("Write /memory, /memory add TEXT, /memory edit N or /memory forget N.");
  const [chosen, text] = argument.trim().startsWith("forget") ? [note, ""] : [number, note];
  const forget = chosen && notes[Number(chosen) - 1];
  if (chosen && !forget) throw new UserError(`There is no note ${chosen}. /memory lists them.`);
  if (number && !text) return { views: [], draft: `/memory edit ${number} ${undated(forget!)}` };
  const result = await edit(api, ledger, { note: text, forget, session: passing.includes(forget ?? "") });
  const news = [forget && `The user removed this note: ${forget}`, text && `The user added this note: ${text}`];
  api.tell(news.filter(Boolean).join("\n"), { keep: true });
  return result;
}
