// The ways in which a model's copy of some text differs from the file's.

/** Characters that models put for one another, each with its plain form. */
const PLAIN: Record<string, string> = { "‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-", "\u00a0": " " };
const FANCY = /[‘’“”–—\u00a0]/g;
/** Those characters but the space, their plain forms, and bytes that are not UTF-8. */
const MARKS = /['"‘’“”–—\ufffd\udc80-\udcff-]/gu;

export const indentOf = (line: string): string => line.slice(0, line.length - line.trimStart().length);

/** What is left of a line once slips are set aside. Each character stays one character. */
export const essence = (line: string): string => line.trim().replace(FANCY, (mark) => PLAIN[mark]!);

/** For text that was escaped once too often, so that it has `\n` in place of newlines. */
export const unescaped = (text: string): string =>
  text.replace(/\\([nt"'\\])/g, (_, letter: string) => (letter === "n" ? "\n" : letter === "t" ? "\t" : letter));

/**
 * The model wrote `said` for the file's `actual`, and wants `wanted` there.
 * Where it has only copied a mark wrongly again, this puts the file's own back.
 */
export function withOwnMarks(wanted: string, said: string, actual: string): string {
  const theirs = said.match(MARKS) ?? [];
  const own = actual.match(MARKS) ?? [];
  const meant = new Map<string, string[]>();
  for (const mark of theirs) meant.set(mark, []);
  theirs.forEach((mark, index) => meant.get(mark)!.push(own[index] ?? mark));
  for (const [mark, originals] of meant) if (originals.every((original) => original === mark)) meant.delete(mark);
  if (meant.size === 0) return wanted;
  const times = new Map([...meant.keys()].map((mark) => [mark, wanted.split(mark).length - 1]));
  const used = new Map<string, number>();
  return wanted.replace(MARKS, (mark) => {
    const originals = meant.get(mark);
    if (!originals) return mark;
    const index = used.get(mark) ?? 0;
    used.set(mark, index + 1);
    if (times.get(mark) === originals.length) return originals[index]!;
    // Which is which is not known. A curly quote in code that had straight ones would break it.
    return originals.every((original) => original === PLAIN[mark]) ? PLAIN[mark]! : mark;
  });
}
