// A reply as styled text. It is cut as a tree and written out afterwards, so each part's markup is whole.
import type { MarkedToken, Token } from "marked";
import { lex } from "../../base/markdown.ts";
import { head, inert } from "../../base/text.ts";

export type Style = "bold" | "italic" | "strikethrough" | "code" | "pre" | "blockquote" | "text_link" | "url";
/** `detail` is a link's address, or a code block's language. */
export type Span = { style: Style; detail?: string; parts: Styled };
export type Styled = (string | Span)[];

const MOST_PARTS = 40;
const MOST_CHARACTERS = 100_000;
const CUT_SHORT = "… The rest is too long for chat. It is in the session.";

const without = (styles: Style[], text: Styled): Styled =>
  text.flatMap((part): Styled => {
    if (typeof part === "string") return [part];
    const parts = without(styles, part.parts);
    return styles.includes(part.style) ? parts : [{ ...part, parts }];
  });

/** No style may hold itself, and on Telegram only a quotation may hold code. */
const span = (style: Style, parts: Styled, detail?: string): Styled => [
  { style, detail, parts: without(style === "blockquote" ? [style] : [style, "code"], parts) },
];
const joined = (pieces: Styled[], gap: string): Styled =>
  pieces.filter((piece) => piece.length > 0).flatMap((piece, index) => (index > 0 ? [gap, ...piece] : piece));
const inline = (tokens: Token[]): Styled => tokens.flatMap((token) => styled(token as MarkedToken, ""));

function blocks(tokens: Token[], indent: string, gap = "\n\n"): Styled {
  const pieces = tokens.map((token) => styled(token as MarkedToken, indent));
  return joined(pieces, gap);
}

function styled(token: MarkedToken, indent: string): Styled {
  switch (token.type) {
    case "heading":
    case "strong":
      return span("bold", inline(token.tokens));
    case "em":
      return span("italic", inline(token.tokens));
    case "del":
      // One tilde is more often "about".
      return token.raw.startsWith("~~")
        ? span("strikethrough", inline(token.tokens))
        : ["~", ...inline(token.tokens), "~"];
    case "codespan":
      return span("code", [token.text]);
    case "code":
      return span("pre", [token.text], /^[\w+#-]{1,20}/.exec(token.lang ?? "")?.[0]);
    case "table":
      return span("pre", [token.raw.trim()]);
    case "blockquote":
      return span("blockquote", blocks(token.tokens, indent));
    case "link":
    case "image":
      return link(token.text, inline(token.tokens), token.href);
    case "list": {
      const items = token.items.map(({ tokens, task, checked }, index) => [
        indent + (task ? (checked ? "☑ " : "☐ ") : token.ordered ? `${Number(token.start) + index}. ` : "• "),
        ...blocks(tokens, `${indent}  `, "\n"),
      ]);
      return joined(items, "\n");
    }
    case "paragraph":
    case "text":
      return token.tokens ? inline(token.tokens) : [token.text];
    case "escape":
      return [token.text];
    case "br":
      return ["\n"];
    case "space":
    case "checkbox":
    case "def":
      return [];
    default:
      return [token.raw.trimEnd()];
  }
}

/** Only a web address becomes a link: Telegram refuses others, or takes them for a mention. */
function link(text: string, label: Styled, href: string): Styled {
  const onWeb = /^https?:\/\/[\w-]+(\.[\w-]+)+(:\d+)?([/?#][^\s<>]{0,400})?$/.test(href);
  if (!text || href.endsWith(text)) return onWeb ? span("url", [text || href]) : [text || href];
  return onWeb ? span("text_link", label, href) : [...label, ` (${href})`];
}

export const plain = (text: Styled): string =>
  text.map((part) => (typeof part === "string" ? part : plain(part.parts))).join("");

/** A word joiner after the @ shows as nothing, and keeps a name from being a mention. */
export const unpinged = (text: string): string => text.replace(/(?<!\w)@(?=[\w&!])/g, "@\u2060");

/** What lies between two offsets of the plain text. */
function clip(text: Styled, from: number, to: number): Styled {
  let offset = 0;
  const within = (parts: Styled): Styled =>
    parts.flatMap((part): Styled => {
      if (typeof part !== "string") {
        const kept = within(part.parts);
        return kept.length > 0 ? [{ ...part, parts: kept }] : [];
      }
      const start = offset;
      offset += part.length;
      const kept = part.slice(Math.max(from - start, 0), Math.max(to - start, 0));
      return kept ? [kept] : [];
    });
  return within(text);
}

/** As much of the text as there is room for: up to a paragraph, a line or a word, if one ends in the second half. */
function firstPiece(text: string, room: number): string {
  const most = head(text, room);
  if (most === text) return text;
  const gap = ["\n\n", "\n", " "].map((each) => most.lastIndexOf(each)).find((at) => at > room / 2);
  return most.slice(0, gap);
}

/** The parts of a reply, in order. `size` says how long a part is once its platform's markup is added. */
export function split(markdown: string, limit: number, size: (part: Styled) => number): Styled[] {
  const source = head(markdown, MOST_CHARACTERS);
  const whole = blocks(lex(inert(source)), "");
  const text = plain(whole);
  const parts: Styled[] = [];
  let from = 0;
  for (let room = limit; from < text.length && parts.length < MOST_PARTS;) {
    const piece = firstPiece(text.slice(from), room);
    const part = clip(whole, from, from + piece.trimEnd().length);
    const length = size(part);
    if (length > limit && room > 2) {
      room = Math.max(Math.floor((piece.length * limit) / length), 2);
      continue;
    }
    if (piece.trim()) parts.push(length > limit ? [piece] : part);
    // The next line keeps its indent.
    from += piece.length + /^(\n+| ?)/.exec(text.slice(from + piece.length))![0].length;
    room = limit;
  }
  return from < text.length || source !== markdown ? [...parts, [CUT_SHORT]] : parts;
}
