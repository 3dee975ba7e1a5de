// Which text the Markdown parser may be given. It takes quadratic time in a paragraph's unmatched marks, as from a model
// that repeats itself, and reads the inside of each quotation or list item again. Other text is shown as it is written.

const MOST_MARKS = 500;
const MOST_CHARACTERS = 20_000;
const TOO_DEEP = /^(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])){16}/m;

export const isShallow = (markdown: string): boolean => !TOO_DEEP.test(markdown);

/** For one paragraph, heading or table cell. */
export const isProse = (text: string): boolean =>
  text.length <= MOST_CHARACTERS && (text.match(/[*_~`[<]/g)?.length ?? 0) <= MOST_MARKS;
