// Reading Markdown in bounded time, here or in a browser.
import { Lexer, type MarkedToken, type Token, Tokenizer } from "marked";
import { attempt } from "./attempt.ts";
import { isProse, isShallow } from "./prose.ts";

/** Thousands of blocks that run into each other take quadratic time too, in more ways than can be listed. */
const MOST_MS = 2000;

const asWritten = (text: string): MarkedToken => ({ type: "html", raw: text, text, pre: false, block: false });

function lexUntil(deadline: number, text: string): Token[] {
  function checked<Value>(value: Value): Value {
    if (performance.now() > deadline) throw new RangeError("Out of time");
    return value;
  }
  // `space` is tried before each block, and `inline` is called for each table cell.
  const tokenizer = new Tokenizer();
  const lexer = new Lexer({ gfm: true, tokenizer });
  tokenizer.space = (source) => checked(Tokenizer.prototype.space.call(tokenizer, source));
  lexer.inline = (source, tokens) => checked(Lexer.prototype.inline.call(lexer, source, tokens));
  lexer.inlineTokens = (source, tokens = []) => {
    if (isProse(source)) return checked(Lexer.prototype.inlineTokens.call(lexer, source, tokens));
    tokens.push(asWritten(source));
    return tokens;
  };
  return lexer.lex(text);
}

/** What is no prose comes as an `html` token, which every front shows as text. */
export function lex(text: string): MarkedToken[] {
  const tokens = isShallow(text) && attempt(() => lexUntil(performance.now() + MOST_MS, text));
  return (tokens || [asWritten(text)]) as MarkedToken[];
}
