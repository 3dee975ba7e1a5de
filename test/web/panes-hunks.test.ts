import fc from "fast-check";
import { expect, test } from "vitest";
import { hunksBetween } from "../../src/base/diff.ts";
import { flipSafely, hunksIn, splitHunks } from "../../src/features/undo/revert/hunks.ts";

const RUNS = { seed: 10, numRuns: 300 };
const hunksOf = (before, after) => splitHunks(hunksBetween(before.toString(), after.toString()));

/** Edits that lie far enough apart to be a hunk each. */
const edits = fc.array(
  fc.record({ removed: fc.nat(3), added: fc.nat(3) }).filter(({ removed, added }) => removed + added > 0),
  { minLength: 1, maxLength: 5 },
);

test("hunks can be flipped in any order, and keep every other byte", () => {
  const shape = fc.record({
    ending: fc.constantFrom("\n", "\r\n"),
    margin: fc.nat(4),
    unended: fc.boolean(),
    mine: fc.boolean(),
  });
  fc.assert(
    fc.property(edits, fc.array(fc.nat(), { maxLength: 8 }), shape, (all, picks, { ending, margin, unended, mine }) => {
      const lines = (name, length) => Array.from({ length }, (_, at) => `${name} ${at} \xe9`);
      function fileWith(applied, edited = false) {
        const body = all.flatMap(({ removed, added }, at) => [
          ...lines(`same ${at}`, at === 0 ? margin : 8).flatMap((line, n) =>
            edited && n === 2 && at > 0 ? ["my", "own"] : line,
          ),
          ...(applied[at] ? lines(`new ${at}`, added) : lines(`old ${at}`, removed)),
        ]);
        const text = [...body, ...lines("last", margin)].map((line) => line + ending).join("");
        return Buffer.from(unended && margin > 0 ? text.trimEnd() : text, "latin1");
      }
      const applied = all.map(() => true);
      const [before, after] = [fileWith([]), fileWith(applied)];
      const hunks = hunksOf(before, after);
      let now = fileWith(applied, mine);
      for (const at of picks.map((pick) => pick % all.length)) {
        now = flipSafely(before, after, now, hunks[at]);
        applied[at] = !applied[at];
        expect(now.toString("latin1")).toBe(fileWith(applied, mine).toString("latin1"));
        expect(hunks.map(hunksIn(before, after, now).stateOf)).toEqual(
          applied.map((is) => (is ? "applied" : "reverted")),
        );
      }
    }),
    RUNS,
  );
});

test("among repeated lines, a lone hunk still reverts to the old file", () => {
  const file = fc
    .array(fc.constantFrom("}\n", "\n", "a\n", "b"), { maxLength: 25 })
    .map((lines) => Buffer.from(lines.join("")));
  fc.assert(
    fc.property(file, file, (before, after) => {
      const hunks = hunksOf(before, after);
      fc.pre(hunks.length === 1 && !before.equals(after));
      expect(flipSafely(before, after, after, hunks[0])).toEqual(before);
    }),
    RUNS,
  );
});

test("a hunk whose lines have changed again is left alone", () => {
  const [before, after, now] = ["a\nb\nc\n", "a\nB\nc\n", "a\nmine\nc\n"].map((text) => Buffer.from(text));
  const [hunk] = hunksOf(before, after);
  expect(hunksIn(before, after, now).stateOf(hunk)).toBe("overtaken");
  expect(flipSafely(before, after, now, hunk)).toBeUndefined();
});
