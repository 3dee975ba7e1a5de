import { UsageError } from "../../base/errors.ts";
import { formatTime } from "../../base/format.ts";
import { emptyTranscript, foldTranscript } from "../../client/transcript.ts";
import { placesFor } from "../../config/places.ts";
import { findSession, listSessions, readEvents, removeSession } from "../../session/shelf.ts";
import { entryText } from "../../ui/print/lines.ts";
import { defineSubcommand, JSON_FLAG, oneOf, WORKSPACE_FLAG } from "../cli.ts";
import { printLine, printListing } from "../output.ts";

function list(home: string, workspace: string | undefined, json: boolean | undefined): void {
  const sessions = [...listSessions(home, workspace)];
  if (sessions.length === 0 && !json)
    return printLine(workspace ? "No sessions in this folder. --all lists those of every folder." : "No sessions yet.");
  printListing(json, sessions, () => ({
    type: "table",
    columns: ["ID", "UPDATED", ...(workspace ? [] : ["FOLDER"]), "TITLE"],
    rows: sessions.map((each) => [
      each.id,
      formatTime(each.updatedAt),
      ...(workspace ? [] : [each.workspace]),
      each.forkOf ? `(fork) ${each.title}` : each.title,
    ]),
  }));
}

function show(home: string, id: string, json: boolean | undefined): void {
  if (json) return printLine(JSON.stringify([...readEvents(home, id)]));
  const transcript = emptyTranscript();
  for (const event of readEvents(home, id)) foldTranscript(transcript, { event });
  const lines = transcript.entries.map((entry) =>
    entry.kind === "input" || entry.kind === "end" ? `${entryText(entry)}\n` : entryText(entry),
  );
  printLine(lines.filter(Boolean).join("\n").trimEnd());
}

export default defineSubcommand({
  usage: {
    "sessions [list]": "This folder's sessions, the latest first",
    "sessions show [ID]": "A session's transcript, or with --json its events",
    "sessions remove ID...": "Delete sessions for good",
  },
  flags: {
    all: { type: "boolean", help: "List the sessions of every folder" },
    json: JSON_FLAG,
    workspace: WORKSPACE_FLAG,
  },
  examples: ["snaffle sessions list --all", "snaffle sessions show 3f9a"],
  async run([action = "list", ...ids], flags) {
    const { home, workspace } = placesFor(flags.workspace ?? ".", process.env);
    switch (await oneOf(action, ["list", "show", "remove"], "snaffle sessions")) {
      case "list":
        return list(home, flags.all ? undefined : workspace, flags.json);
      case "show":
        return show(home, findSession(home, workspace, ids[0] ?? "latest"), flags.json);
      case "remove":
        if (ids.length === 0) throw new UsageError("Name the sessions to remove: snaffle sessions remove ID...");
        for (const id of ids.map((wanted) => findSession(home, workspace, wanted))) {
          await removeSession(home, id);
          printLine(`Removed ${id}.`);
        }
    }
  },
});
