// Calls that a model has written as text. They count only where the reply cannot be read as showing or quoting one.
import { attempt } from "../../base/attempt.ts";
import type { ModelFacts, Prompt } from "../../plugin/model.ts";
import type { ReplyPart } from "../../protocol/content.ts";
import { textOf, textPart } from "../../protocol/parts.ts";
import { OPENER, parseCalls, type Written } from "./shapes.ts";

/** Words that present what follows, or hold it back. */
const PRESENTING =
  /\b(examples?|for instance|e\.g|such as|like (this|so)|looks? like|format|syntax|would|could|(I|you|we) (can|might)|you should|if you|suggest|recommend|propose|says?|reads|contains?|quoted?|never|not (run|call|use)|(do|wo|did|should)n['’]t)\b(?![./]\w)/i;
const ASKS_TO_SEE =
  /\b(tool|function)[ _-]?calls?\b|\b(do not|don['’]t|never|without) (actually )?(run|call|execut|us)(n?ing|e)? (it|any|this|that|them|tools)/i;
/** Text without one of these holds no call, in any of the shapes. */
const SIGNS_OF_A_CALL = /\b(arguments|parameters|args|input)\W{0,3}:|\w\(\s*(\w+\s*=|\))/;

/** The parts with those calls taken out of the text, or as they were. */
export function withWrittenCalls(parts: ReplyPart[], prompt: Prompt, { price }: ModelFacts): ReplyPart[] {
  const text = textOf(parts);
  const opener = text.search(OPENER);
  const [lead, written] =
    opener > 0 && !/^\s*[[{]/.test(text) ? [text.slice(0, opener), text.slice(opener)] : ["", text];
  const calls = attempt(() => parseCalls(written)) ?? [];
  const isMarked = written.search(OPENER) === 0;
  const isKnown = ({ name }: Written) => prompt.tools.some((tool) => tool.name === name);
  // Without a mark, the reply must be nothing but calls of known tools. From a paid service even that is an answer.
  if (calls.length === 0 || !(isMarked || (!price?.output && calls.every(isKnown)))) return parts;
  if (presents(lead) || isAskedFor(prompt) || isCopied(calls, prompt)) return parts;
  return [
    ...parts.filter(({ type }) => type === "thinking"),
    ...(lead.trim() ? [textPart(lead.trim())] : []),
    ...calls.map(({ name, args }): ReplyPart => ({ type: "call", id: "", name, args: JSON.stringify(args) })),
  ];
}

/** What follows is inside a sentence, code or a quotation, or has been offered, or announced as something to look at. */
function presents(lead: string): boolean {
  const line = lead.slice(lead.lastIndexOf("\n") + 1);
  const isOdd = (text: string, mark: RegExp) => text.split(mark).length % 2 === 0;
  const paragraph = lead.trimEnd().split("\n\n").at(-1)!;
  return (
    isOdd(lead, /`{3,}|~{3,}/) ||
    isOdd(line, /`+/) ||
    /^\s*>|^( {4}|\t)|["'“]$|[\w,] $/.test(line) ||
    /[?？][\s*]*$/m.test(paragraph) ||
    PRESENTING.test(paragraph)
  );
}

function isAskedFor({ messages }: Prompt): boolean {
  const latest = messages.findLast((message) => message.role === "user" && message.source === "user");
  return latest?.role === "user" && ASKS_TO_SEE.test(textOf(latest.parts));
}

/** A call that stands in a file, a page or a message is being repeated, in whatever layout. */
function isCopied(calls: Written[], { system, messages }: Prompt): boolean {
  const heard = messages.flatMap((message) => {
    if (message.role === "results") return message.results.map(({ parts }) => textOf(parts));
    return message.role === "user" ? textOf(message.parts) : [];
  });
  const texts = [system, ...heard].filter((text) => OPENER.test(text) || SIGNS_OF_A_CALL.test(text)).map(essence);
  return calls.some(({ name, args }) => {
    const pieces = [name, ...Object.entries(args ?? {})].map((piece) => essence(JSON.stringify(piece)));
    return texts.some((text) => pieces.every((piece) => text.includes(piece)));
  });
}

/** Without line numbers, escapes, the tags around an argument, punctuation and space. */
const essence = (text: string) => text.replace(/^ *\d+[\t:]|\\+[nrt]|<\/?arg_\w+>|[^a-z\d\u0080-\uffff]/gim, "");
