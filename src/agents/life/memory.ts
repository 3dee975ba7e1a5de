// memory.md: what an agent knows in every conversation.
import { UserError } from "../../base/errors.ts";
import { formatDay } from "../../base/format.ts";
import * as T from "../../base/json-schema.ts";
import { count, tail } from "../../base/text.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Household, Worn } from "../household.ts";
import { memoryOf } from "../registry.ts";

const PROMPT_BYTES = 4000;
const LONGEST_NOTE = 1000;
const AGENT = { by: "agent", agreed: false } as const;

const RememberInput = T.Object({
  note: T.Optional(T.String()),
  forget: T.Optional(T.String({ description: "Words of a note to drop" })),
  find: T.Optional(T.String({ description: "Words to look for in older notes" })),
});

/** The end of the memory, from the start of a line where it can be. */
function latestOf(memory: string): string {
  const bytes = Buffer.from(memory.trim());
  if (bytes.length <= PROMPT_BYTES) return `Your memory:\n${bytes}`;
  const end = bytes
    .subarray(-PROMPT_BYTES)
    .toString()
    .replace(/^.*\n|^\ufffd+/, "");
  return `Your memory (its end; remember can find older notes):\n${end}`;
}

function withNote(memory: string, note: string, forget: string): string {
  const eol = memory.includes("\r\n") ? "\r\n" : "\n";
  let lines = (memory.trimEnd() || "# Memory\n").split(/\r?\n/);
  const meant = lines.filter((line) => forget && line.includes(forget));
  if (forget && meant.length !== 1)
    throw new UserError(`${count(meant.length, "note")} hold those words, so nothing changed. Quote one note.`);
  lines = lines.filter((line) => line !== meant[0]);
  // A note that is made again moves to the end, where the prompt has it.
  if (note)
    lines = [
      ...lines.filter((line) => line.replace(/^- \d{4}-\d\d-\d\d /, "") !== note),
      `- ${formatDay(Date.now())} ${note}`,
    ];
  return lines.join(eol) + eol;
}

export function offerMemory({ registry, edits }: Household, api: PluginApi, { id }: Worn): void {
  api.context({
    name: "memory",
    text() {
      const memory = registry.byId(id)?.texts["memory.md"];
      return memory?.trim() && latestOf(memory);
    },
  });
  api.tool({
    name: "remember",
    description: "Save a short fact to your memory, which you have in every conversation.",
    input: RememberInput,
    target: ({ note, forget, find }) => note ?? forget ?? find ?? "",
    effects: () => [],
    run({ note = "", forget = "", find }) {
      const agent = registry.find(id);
      const memory = memoryOf(agent);
      const text = api.secrets.mask(note).replace(/\s+/g, " ").trim();
      if (text.length > LONGEST_NOTE) throw new UserError(`A note has at most ${LONGEST_NOTE} characters. Shorten it.`);
      if (!text && !forget && !find) throw new UserError("Give a note, or words to forget or find.");
      if (text || forget) edits.save(agent, { "memory.md": withNote(memory, text, forget) }, AGENT);
      if (!find) return text ? "Noted." : "Forgotten.";
      const found = memory.split("\n").filter((line) => line.toLowerCase().includes(find.toLowerCase()));
      return tail(found.join("\n"), PROMPT_BYTES) || "No note holds those words.";
    },
  });
}
