// `recall`: any original from the log, by its id or by a search.
import { UserError } from "../../base/errors.ts";
import { head, oneLine } from "../../base/text.ts";
import type { Session } from "../../plugin/services.ts";
import type { CallPart, Part } from "../../protocol/content.ts";
import type { Event } from "../../protocol/events.ts";
import { callsOf, textOf, textPart } from "../../protocol/parts.ts";
import { idOfCall } from "./history.ts";

export interface Asked {
  id?: string;
  query?: string;
  page?: number;
}

/** A message, a reply's words, or a call with its result. */
interface Original {
  id: string;
  title: string;
  /** A call's arguments. */
  args?: string;
  parts: readonly Part[];
  isRecall?: boolean;
}

const AROUND_MATCH = 80;
const MATCH_CHARS = 300;

/** `pageChars` is the most that one answer holds. */
export function recall(session: Session, { id, query, page = 1 }: Asked, pageChars: number): string | Part[] {
  if (id) return fetchById(session, id, page, pageChars);
  if (query?.trim())
    return search(session, query, page, Math.max(3, Math.min(20, Math.floor(pageChars / MATCH_CHARS))));
  throw new UserError("Give an id or a query.");
}

/** Reads the log once, without what was rewound. */
function eachOriginal(session: Session, visit: (original: Original) => void): void {
  const open = new Map<string, { id: string; call: CallPart }>();
  function step(_: unknown, event: Event): void {
    const id = `#${event.seq}`;
    if (event.type === "message.added") visit({ id, title: `message from ${event.source}`, parts: event.parts });
    if (event.type === "model.responded" && !event.aside) {
      const [text, calls] = [textOf(event.parts), callsOf(event.parts)];
      if (text.trim()) visit({ id, title: "said", parts: [textPart(text)] });
      calls.forEach((call, index) => open.set(call.id, { id: idOfCall(event.seq, index, calls.length), call }));
    }
    const made = event.type === "tool.finished" && open.get(event.callId);
    if (!made) return;
    open.delete(event.callId);
    const { name, args } = made.call;
    const title = `${name} ${oneLine(event.target, 60)}`.trim() + (event.isError ? ", failed" : "");
    visit({ id: made.id, title, args, parts: event.parts, isRecall: name === "recall" });
  }
  session.fold(() => undefined, step).dispose();
}

const bodyOf = ({ args, parts }: Original) => (args === undefined ? "" : `${args}\n`) + textOf(parts);

function fetchById(session: Session, given: string, page: number, pageChars: number): Part[] {
  const wanted = `#${/\d+(\.\d+)?/.exec(given)?.[0]}`;
  const found: Original[] = [];
  eachOriginal(session, (original) => {
    if (original.id === wanted || original.id.startsWith(`${wanted}.`)) found.push(original);
  });
  if (found.length === 0) throw new UserError(`Nothing has the id ${oneLine(given, 40)}. Search with query.`);

  let rest = found.map((original) => `${original.id} ${original.title}\n${bodyOf(original)}`).join("\n\n");
  const pages: string[] = [];
  for (; rest; rest = rest.slice(pages.at(-1)!.length)) pages.push(head(rest, pageChars));
  if (page > pages.length) throw new UserError(`${wanted} ends at page ${pages.length}.`);
  const media = page === 1 ? found.flatMap(({ parts }) => parts.filter(({ type }) => type === "media")) : [];
  return [textPart(pages[page - 1] + (pages.length > 1 ? `\n(page ${page} of ${pages.length})` : "")), ...media];
}

/** Finds originals that hold every word of the query, in any case, the newest first. */
function search(session: Session, query: string, page: number, perPage: number): string {
  const phrase = query.trim().toLowerCase();
  const words = phrase.split(/\s+/);
  const matches: string[] = [];
  let total = 0;
  eachOriginal(session, (original) => {
    if (original.isRecall) return;
    const text = bodyOf(original);
    const lower = text.toLowerCase();
    if (!words.every((word) => lower.includes(word))) return;
    const at = lower.indexOf(lower.includes(phrase) ? phrase : words[0]!);
    const excerpt = text.slice(Math.max(0, at - AROUND_MATCH), at + 2 * AROUND_MATCH);
    matches.push(`${original.id} ${original.title}: ${oneLine(excerpt, MATCH_CHARS)}`);
    if (++total > page * perPage) matches.shift();
  });
  const pages = Math.ceil(total / perPage);
  if (total === 0) return "Nothing in this session holds all of those words.";
  if (page > pages) throw new UserError(`The matches end at page ${pages}.`);
  const shown = matches.reverse().slice((page - 1) * perPage);
  return shown.join("\n") + (pages > 1 ? `\n(page ${page} of ${pages}, the newest first)` : "");
}
