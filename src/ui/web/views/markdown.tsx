// Markdown as elements. No text is ever taken for HTML, and a picture is only a link to itself.
import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { lex } from "../../../base/markdown.ts";
import { Code } from "./code.tsx";

const ENTITIES: Record<string, string> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  apos: "'",
  nbsp: "\u00a0",
  mdash: "—",
  ndash: "–",
  rarr: "→",
  times: "×",
};
const decoded = (text: string) =>
  text.replace(/&([a-z]+);|&#(\d{1,6}|x[\da-fA-F]{1,5});/g, (all, name, code) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : Object.hasOwn(ENTITIES, name) ? ENTITIES[name]! : all,
  );

const link = (address: string, words: ComponentChildren) =>
  /^(https?:\/\/|mailto:)/i.test(address) ? (
    <a href={address} title={address} target="_blank" rel="noreferrer">
      {words}
    </a>
  ) : (
    <span title={address}>{words}</span>
  );

const cells = (tag: "th" | "td", row: Tokens.TableCell[]) => (
  <tr>{row.map(({ tokens, align }) => h(tag, { style: { textAlign: align } }, draw(tokens)))}</tr>
);

const draw = (tokens: Token[] = []): ComponentChildren => (tokens as MarkedToken[]).map(drawOne);

function drawOne(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{draw(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 1, 4)}`, {}, draw(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, {}, draw(token.tokens));
    case "br":
    case "hr":
      return h(token.type, {});
    case "code":
      return <Code text={token.text} language={token.lang?.split(/\s/)[0]} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "list":
      return h(
        token.ordered ? "ol" : "ul",
        { start: token.start || undefined },
        token.items.map((item) => <li class={item.task ? "task" : undefined}>{draw(item.tokens)}</li>),
      );
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return (
        <div class="scroll" tabIndex={0}>
          <table>
            <thead>{cells("th", token.header)}</thead>
            <tbody>{token.rows.map((row) => cells("td", row))}</tbody>
          </table>
        </div>
      );
    case "link":
      return link(token.href, draw(token.tokens));
    case "image":
      return link(token.href, `[picture: ${token.text || token.href}]`);
    case "text":
      return token.tokens ? draw(token.tokens) : decoded(token.text);
    case "escape":
      return token.text;
    default:
      return /^<br ?\/?>$/.test(token.raw) ? <br /> : <span class="literal">{token.raw}</span>;
  }
}

/** While text streams in, only its last few blocks are read again, so a frame costs the same however long it grows. */
export function Markdown({ text }: { text: string }) {
  const settled = useRef({ source: "", blocks: [] as ComponentChildren[] });
  return useMemo(() => {
    const source = text.replace(/\r\n?/g, "\n");
    if (!source.startsWith(settled.current.source)) settled.current = { source: "", blocks: [] };
    const done = settled.current;
    const tokens = lex(source.slice(done.source.length));
    while (tokens.length > 3 && source.startsWith(tokens[0]!.raw, done.source.length)) {
      done.source += tokens[0]!.raw;
      done.blocks.push(drawOne(tokens.shift()!));
    }
    return <div class="prose">{[...done.blocks, ...tokens.map(drawOne)]}</div>;
  }, [text]);
}
