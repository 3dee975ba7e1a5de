// Reading Markdown in bounded time. The lexer is quadratic in a paragraph's unmatched marks, as from a model that repeats itself.
import { Lexer, type MarkedToken, type Token } from "marked";

const PARAGRAPH = { mostMarks: 300, mostCharacters: 10_000 };
/** Each level of nesting reads all that is inside it again. */
const TOO_DEEP = /^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){16}/m;

class BoundedLexer extends Lexer {
  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    const fits = text.length <= PARAGRAPH.mostCharacters && text.split(/[*_~[<]+/).length <= PARAGRAPH.mostMarks;
    if (fits) return super.inlineTokens(text, tokens);
    tokens.push(asWritten(text));
    return tokens;
  }
}

const asWritten = (text: string): MarkedToken => ({ type: "html", raw: text, text, pre: false, block: false });

export const lex = (text: string): MarkedToken[] =>
  TOO_DEEP.test(text) ? [asWritten(text)] : (new BoundedLexer().lex(text) as MarkedToken[]);
