import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hunksBetween } from "../../src/base/diff.ts";
import { replaceText } from "../../src/features/files/change/replace.ts";
import { asShown, decodeFile } from "../../src/features/files/text.ts";

const pieces = (...units) => fc.array(fc.constantFrom(...units), { maxLength: 30 }).map((each) => each.join(""));
const anyBytes = fc
  .array(fc.oneof(fc.uint8Array({ maxLength: 6 }), fc.constantFrom("\r\n", "\n", "\r", "é", "𐂀", "\ufeff", "\t")))
  .map((parts) => Buffer.concat(parts.map((part) => Buffer.from(part))));
const lines = pieces("a", "b", " ", "\t", "\n", "$&", "$1", "'", "’", "é");

test("any bytes come back from their text", () => {
  const marks = fc.constantFrom([], [0xff, 0xfe], [0xfe, 0xff], [0xef, 0xbb, 0xbf]);
  fc.assert(
    fc.property(marks, anyBytes, (mark, rest) => {
      const bytes = Buffer.concat([Buffer.from(mark), rest]);
      const file = decodeFile(bytes);
      expect(file.encode(file.text).toString("hex")).toBe(bytes.toString("hex"));
    }),
    { numRuns: 2000 },
  );
});

test("an edit changes only its match, whatever bytes and line endings surround it", () => {
  fc.assert(
    fc.property(anyBytes, lines, fc.infiniteStream(fc.boolean()), anyBytes, lines, (above, old, crlf, below, fresh) => {
      const inFile = `<<${old.replaceAll("\n", () => (crlf.next().value ? "\r\n" : "\n"))}>>`;
      const start = Buffer.concat([Buffer.from("#"), above]);
      const file = decodeFile(Buffer.concat([start, Buffer.from(inFile), below]));
      const after = file.encode(replaceText(file.text, `<<${old}>>`, `[${fresh}]`).text);

      expect(after.subarray(0, start.length)).toEqual(start);
      expect(after.subarray(after.length - below.length)).toEqual(below);
      expect(asShown(after.subarray(start.length, after.length - below.length).toString())).toBe(`[${fresh}]`);
    }),
    { numRuns: 1000 },
  );
});

test("replace_all agrees with split and join, in LF and CRLF files", () => {
  const short = fc.array(fc.constantFrom("a", "b", "\n"), { minLength: 1, maxLength: 3 }).map((each) => each.join(""));
  fc.assert(
    fc.property(pieces("a", "b", "\n"), short, lines, fc.constantFrom("\n", "\r\n"), (body, old, fresh, ending) => {
      const text = `x\n${body}${old}`;
      const saved = (plain) => plain.replaceAll("\n", ending);
      expect(replaceText(saved(text), old, fresh, true).text).toBe(saved(text.split(old).join(fresh)));
    }),
    { numRuns: 1000 },
  );
});

test("an edit in another style of indentation gives what one in the file's style would", () => {
  const unit = fc.constantFrom("\t", "  ", "    ");
  const depth = fc.integer({ min: 0, max: 4 });
  fc.assert(
    fc.property(unit, unit, depth, depth, (own, theirs, outer, added) => {
      const block = (style, base, more = []) =>
        [[0, "if a:"], [1, "if b:"], [2, "c()"], ...more, [1, "d()"]]
          .map(([level, code]) => style.repeat(base + level) + code)
          .join("\n");
      const more = [[added, "e()"]];
      const edited = replaceText(`top\n${block(own, outer)}\n`, block(theirs, outer), block(theirs, outer, more));
      expect(edited.text).toBe(`top\n${block(own, outer, more)}\n`);
    }),
  );
});

test.for([
  ["spaces for a tab", "a:\n\tzip a\n", "    zip a", "    zip c\n    zip d", "a:\n\tzip c\n\tzip d\n"],
  ["a block moved left", "    if a:\n        b\n", "if a:\n    b", "if a:\n    b\nc", "    if a:\n        b\n    c\n"],
  [
    "a start at the first word",
    "\tif a:\n\t\tb\n",
    "if a:\n        b",
    "if z:\n        b\n    c",
    "\tif z:\n\t\tb\n\tc\n",
  ],
  ["one line with too little indentation", "if a:\n    b\n", "  b", "  b\n  c", "if a:\n    b\n    c\n"],
  ["a skipped level", "\ta\n\t\t\tc\n", "  a\n      c", "  a\n    b\n      c", "\ta\n\t\tb\n\t\t\tc\n"],
  ["a start in mid-line", "x = f(a,\n\tb)\n", "f(a,\n    b)", "g(a,\n    b,\n    c)", "x = g(a,\n\tb,\n\tc)\n"],
  ["trailing space in the file", "a  \nb\n", "a\nb", "a\nc", "a  \nc\n"],
  ["trailing space in the copy", "a\nb\n", "a \nb\n", "a \nc\n", "a\nc\n"],
  ["blank lines that hold spaces", "a\n  \nb\n", "a\n\nb", "a\n\nc", "a\n  \nc\n"],
  ["straight quotes for curly", "say “it’s 1” now\n", '"it\'s 1"', '"it\'s 2"', "say “it’s 2” now\n"],
  ["curly quotes for straight", 'f("a")\n', "f(“a”)", "f(“a”, “b”)", 'f("a", "b")\n'],
  ["a space for a no-break space", "a\u00a0b\nc\n", "a b\nc", "a b\nd", "a\u00a0b\nd\n"],
  ["escaped newlines", 'a\nb("x")\n', String.raw`a\nb(\"x\")`, String.raw`a\nc(\"x\")`, 'a\nc("x")\n'],
  ["a real backslash", 'p("a\\n")\n', String.raw`a\n`, String.raw`b\n`, 'p("b\\n")\n'],
  ["CRLF for LF", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"],
  ["a carriage return that is meant", "a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"],
  ["carriage returns in old_string alone", "a\r\nb\r\n", "a\r\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"],
  ["lines that end in a carriage return alone", "a\rb\rc\r", "a\nb", "a\nx\nb", "a\rx\rb\rc\r"],
  ["a newline that the last line lacks", "a\r\nb", "b\n", "c\nd\n", "a\r\nc\r\nd"],
  ["composed accents for combining ones", "e\u0301=1\n\u00e8\n", "\u00e9=1", "\u00e9=2", "e\u0301=2\n\u00e8\n"],
  ["combining accents for composed ones", "\u00e9=1\n", "e\u0301=1", "e\u0301=2", "\u00e9=2\n"],
  ["a byte that is not UTF-8", "d=cr\udceape\n", "d=cr\ufffdpe", "e=cr\ufffdpes", "e=cr\udceapes\n"],
  ["alignment in a comment", "\t/*\n\t */\n", "    /*\n     */", "    /*\n     * a\n     */", "\t/*\n\t * a\n\t */\n"],
])("tolerates %s", ([, text, old, fresh, expected]) => {
  expect(replaceText(text, old, fresh).text).toBe(expected);
});

test.for([
  ["two matches", "x\nx\n", "x", "y", false, /matches 2 places \(lines 1, 2\)/],
  ["overlapping matches", "aaa", "aa", "b", false, /matches 2 places/],
  ["two loose matches, even with replace_all", "\tx\n\tx\n", "  x", "  y", true, /2 near ones/],
  ["bytes that it cannot place", "a\udce9b\udce8", "a\ufffdb\ufffd", "\ufffd", false, /not UTF-8/],
])("refuses %s", ([, text, old, fresh, all, message]) => {
  expect(() => replaceText(text, old, fresh, all)).toThrow(message);
});

const BODY = "start()\none()\ntwo()\nthree()";

test.for([
  "// rest as before",
  "# ... existing code ...",
  "/* rest of the function unchanged */",
  "{/* ... */}",
  "<!-- the rest remains the same -->",
  "... rest of the code ...",
  "// (unchanged)",
])("refuses %s in place of code", (placeholder) => {
  expect(() => replaceText(BODY, BODY, `begin()\n${placeholder}`)).toThrow(/would replace real code/);
});

test.for([
  "start()\n// The rest is done by the caller.",
  "start()\n...rest,",
  "start()\n    ...",
  `${BODY}\n// the rest is unchanged`,
  "start()\n// Other fields stay the same.\nuno()\ndos()\ntres()",
])("lets %j through", (fresh) => {
  expect(replaceText(BODY, BODY, fresh).text).toBe(fresh);
});

test("a diff turns the old text into the new", () => {
  const text = pieces("a\n", "b\n", "c\n", "\n", "d");
  fc.assert(
    fc.property(text, text, (before, after) => {
      fc.pre(before !== after);
      expect(applyPatch(before, hunksBetween(before, after))).toBe(after);
    }),
    { numRuns: 1000 },
  );
});

test.for([0, 1])("a diff with more edits than are searched for is still right (%i more lines)", (extra) => {
  const numbered = (length, word) => Array.from({ length }, (_, n) => `${n % 3 ? "same" : word} ${n}\n`).join("");
  const [before, after] = [numbered(4000, "old"), numbered(4000 + extra, "new")];
  expect(applyPatch(before, hunksBetween(before, after))).toBe(after);
});
