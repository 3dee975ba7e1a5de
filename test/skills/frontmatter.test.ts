import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { flagIn, listOf, parseFrontmatter, textIn } from "../../src/base/frontmatter.ts";

const fieldOf = (header) => parseFrontmatter(`---\n${header}\n---\nBody`).fields.key;

test.for([
  ["key: Use when: it rains", "Use when: it rains"],
  ["key: [a] [b]", "[a] [b]"],
  ['key: "a" or "b"', '"a" or "b"'],
  ["key: Fixes #12 # a comment", "Fixes #12"],
  ["Key : 'it''s' # a comment", "it's"],
  ["key: one\n  two\nother: x", "one two"],
  ["key: one\ntwo, not indented", "one two, not indented"],
  ["key: >-\n  one\n  two: 2\n\n  three\n# a comment\nother: x", "one two: 2\nthree"],
  ["key: | # a comment\n  # one\n    two", "# one\n  two"],
  ['key:\n- a\n# a comment\n- "b" # another\nother: x', ["a", "b"]],
  ['key: [\n  "*.{ts,js}",\n  Bash(a, b), # a comment\n]', ["*.{ts,js}", "Bash(a, b)"]],
  ["other:\n  key: nested", undefined],
])("reads %j", ([header, value]) => expect(fieldOf(header)).toEqual(value));

test("a BOM, CRLF, blank lines and trailing spaces change nothing", () => {
  const { fields, body } = parseFrontmatter("\ufeff\r\n--- \r\nkey: a \r\n\r\n---\t\r\nOne\r\n---\r\nTwo\r\n");
  expect([{ ...fields }, body]).toEqual([{ key: "a" }, "One\n---\nTwo"]);
});

test("a horizontal rule is no header, and a header must end", () => {
  expect(parseFrontmatter("---\nJust words.\n---\nMore").body).toBe("---\nJust words.\n---\nMore");
  expect(() => parseFrontmatter("---\nkey: a\nBody")).toThrow("never ends");
});

test("a field is read as the kind that its key needs", () => {
  expect(textIn(fieldOf("key: [file]"))).toBe("[file]");
  expect(listOf(fieldOf("key: Read, Bash(git add:*, x)"))).toEqual(["Read", "Bash(git add:*, x)"]);
  expect(flagIn({ fields: { key: "No" } }, "key")).toBe(false);
  expect(() => flagIn({ fields: { key: "ture" } }, "key")).toThrow("key must be true or false");
});

test("it reads back what a YAML library writes", () => {
  const word = fc.stringMatching(/^[a-c:#"'\\,[\]{}é*-]{1,8}$/);
  const text = fc.array(word, { minLength: 1, maxLength: 30, size: "max" }).map((words) => words.join(" "));
  const style = fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_FOLDED", "BLOCK_LITERAL");
  fc.assert(
    fc.property(text, fc.array(word), style, (key, list, defaultStringType) => {
      const header = stringify({ key }, { defaultStringType, defaultKeyType: "PLAIN" }) + stringify({ list });
      expect({ ...parseFrontmatter(`---\n${header}---\n`).fields }).toEqual({ key, list });
    }),
    { seed: 6, numRuns: 1000 },
  );
});
