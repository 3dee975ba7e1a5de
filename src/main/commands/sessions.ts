import { UsageError } from "../../base/errors.ts";
import { formatTime } from "../../base/format.ts";
import { emptyTranscript, foldTranscript } from "../../client/transcript.ts";
import { placesFor } from "../../config/places.ts";
import { findSession, listSessions, readEvents, removeSession } from "../../session/shelf.ts";
import { entryText } from "../../ui/print/lines.ts";
import { defineSubcommand, JSON_FLAG, WORKSPACE_FLAG } from "../cli.ts";
import { printLine, printTable } from "../output.ts";

function list(home: string, workspace: string | undefined, json: boolean | undefined): void {
  const sessions = [...listSessions(home, workspace)];
  const folder = (name: string) => (workspace ? [] : [name]);
  printTable(
    json,
    sessions,
    ["ID", "UPDATED", ...folder("FOLDER"), "TITLE"],
    (each) => [
      each.id,
      formatTime(each.updatedAt),
      ...folder(each.workspace),
      `${each.forkOf ? "(fork) " : ""}${each.title}`,
    ],
    workspace ? "No sessions in this folder. --all lists those of every folder." : "No sessions yet.",
  );
}

async function search(
  home: string,
  words: string,
  workspace: string | undefined,
  json: boolean | undefined,
): Promise<void> {
  if (!words.trim()) throw new UsageError("Say what to look for: snaffle sessions search WORDS");
  const found = [...(await import("../../session/search.ts")).searchSessions(home, words, workspace)];
  const none = `No session has that.${workspace ? " --all searches those of every folder." : ""}`;
  printTable(
    json,
    found,
    ["ID", "UPDATED", "MATCH"],
    (each) => [each.id, formatTime(each.updatedAt), each.match],
    none,
  );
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
    "sessions search WORDS...": "Those in which anyone said this",
    "sessions export [ID]": "A session as Markdown, one HTML page, ATIF, or a portable file",
    "sessions import FILE": "Make a portable file a session of this folder",
    "sessions remove ID...": "Delete sessions for good",
  },
  flags: {
    all: { type: "boolean", help: "The sessions of every folder" },
    format: {
      type: "string",
      value: "FORMAT",
      choices: ["markdown", "html", "atif", "portable"],
      help: "markdown, html, atif or portable. Otherwise the output's ending decides: .md, .html, .json, .snaffle",
    },
    output: { type: "string", short: "o", value: "FILE", help: "Export to a new file, in place of standard output" },
    json: JSON_FLAG,
    workspace: WORKSPACE_FLAG,
  },
  examples: ["snaffle sessions list --all", "snaffle sessions export 3f9a -o review.html"],
  async run([action = "list", ...ids], flags) {
    const places = placesFor(flags.workspace ?? ".", process.env);
    const { home, workspace } = places;
    switch (action) {
      case "list":
        return list(home, flags.all ? undefined : workspace, flags.json);
      case "show":
        return show(home, findSession(home, workspace, ids[0] ?? "latest"), flags.json);
      case "search":
        return search(home, ids.join(" "), flags.all ? undefined : workspace, flags.json);
      case "export":
        return (await import("../session-files.ts")).exportSession(
          home,
          findSession(home, workspace, ids[0] ?? "latest"),
          flags,
        );
      case "import":
        return (await import("../session-files.ts")).importSession(places, ids[0]!);
      case "remove":
        for (const id of ids.map((wanted) => findSession(home, workspace, wanted))) {
          await removeSession(home, id);
          printLine(`Removed ${id}.`);
        }
    }
  },
});
