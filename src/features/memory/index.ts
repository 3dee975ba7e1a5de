import { existsSync } from "node:fs";
import * as T from "../../base/json-schema.ts";
import { messageOf } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import type { Finding, Plugin } from "../../plugin/plugin.ts";
import { foldChange, notesFile, type Own, readNotes } from "./notes.ts";

const MOST_CHARACTERS = 16_000;

const RememberInput = T.Object({
  note: T.Optional(T.String()),
  session: T.Optional(T.Boolean({ description: "This session only" })),
  forget: T.Optional(T.String({ description: "Words of a note to drop" })),
});

export const memory: Plugin = {
  name: "memory",
  setup(api) {
    const { places } = api;
    if (api.settings.bare || places.skipsUserFiles) return;
    const ledger = api.state((): Own => ({ passing: [], written: [] }), foldChange);

    function look(): { notes: string[]; findings: Finding[] } {
      if (!existsSync(`${places.home}/memory`)) return { notes: [], findings: [] };
      const about = { area: "memory", name: notesFile(places) };
      try {
        const notes = readNotes(about.name);
        return { notes, findings: [{ ...about, state: "ok", detail: count(notes.length, "note") }] };
      } catch (error) {
        return { notes: [], findings: [{ ...about, state: "broken", detail: messageOf(error) }] };
      }
    }

    api.context({
      name: "notes",
      text() {
        // This session's own notes are in its conversation. Leaving them out keeps the section, and the cache, as they were.
        const notes = look().notes.filter((note) => !ledger.current.written.includes(note));
        let size = 0;
        const older = notes.findLastIndex((note) => (size += note.length) > MOST_CHARACTERS) + 1;
        const lines = notes.slice(older).map((note) => `\n- ${note}`);
        const rest = older > 0 ? ` (${count(older, "older note")} left out; /memory lists all)` : "";
        return size > 0 ? `Your notes on this project, which may be out of date${rest}:${lines.join("")}` : undefined;
      },
    });
    api.tool({
      name: "remember",
      description: "Save a short fact about this project for later sessions.",
      input: RememberInput,
      target: ({ note, forget }) => note ?? forget ?? "",
      effects: () => [],
      run: async (args) => ({ content: await (await import("./edit.ts")).edit(api, ledger, args), keep: true }),
    });
    api.command({
      name: "memory",
      description: "Show or change the notes on this project",
      argument: "[add TEXT | edit N | forget N]",
      run: async (argument) => (await import("./edit.ts")).runCommand(api, ledger, argument),
    });
    api.on("diagnose", () => look().findings);
  },
};
