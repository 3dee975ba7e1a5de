// Properties of reading a command line. The commands are only ever parsed.
import fc from "fast-check";
import { expect, test } from "vitest";
import { UserError } from "../../src/base/errors.ts";
import { shellQuote } from "../../src/base/text.ts";
import { terrainFor } from "../../src/engine/gate/paths.ts";
import { partsOf } from "../../src/engine/gate/programs/index.ts";

const places = { workspace: "/nowhere/work", userHome: "/nowhere/me", home: "/nowhere/me/.snaffle" };
const terrain = terrainFor(places, {}, { accessTo: () => "read" }, [], "/nowhere/blobs");
const parts = (line) => partsOf(line, places.workspace, terrain);
const levels = (line) => parts(line).flatMap(({ concern }) => concern?.level ?? []);

const DISGUISES = [
  (inner) => `true && { ${inner}\n}`,
  (inner) => `( ${inner}\n) | cat`,
  (inner) => `echo "$( ${inner}\n)"`,
  (inner) => `x=$( ${inner}\n)`,
  (inner) => `cat <( ${inner}\n)`,
  (inner) => `: \${a:-$( ${inner}\n)}`,
  (inner) => `[[ -n $( ${inner}\n) ]]`,
  (inner) => `(( $( ${inner}\n) + 1 ))`,
  (inner) => `if true; then :; else ${inner}\nfi`,
  (inner) => `case a in a) ${inner}\n;; esac`,
  (inner) => `while read a; do ${inner}\ndone < list`,
  (inner) => `for a in 1; do ${inner}\ndone &`,
  (inner) => `f${inner.length}() { ${inner}\n}; f${inner.length}`,
  (inner) => `bash -euo pipefail -c ${shellQuote(inner)}`,
  (inner) => `eval ${shellQuote(inner)}`,
  (inner) => `trap ${shellQuote(inner)} EXIT`,
  (inner) => `echo ${shellQuote(inner)} | sh`,
  (inner) => `bash <<'END${inner.length}'\n${inner}\nEND${inner.length}`,
  (inner) => `cat > s.sh <<'END${inner.length}'\n${inner}\nEND${inner.length}\nsh s.sh`,
  (inner) => `env -u A B=1 timeout -s KILL 5 nohup nice -n 3 sh -c ${shellQuote(inner)}`,
  (inner) => `ls | xargs -n 1 sh -c ${shellQuote(inner)}`,
  (inner) => `find . -exec sh -c ${shellQuote(inner)} \\;`,
  (inner) => `npx -y cross-env A=1 /bin/sh -c ${shellQuote(inner)}`,
];
const CORES = {
  "rm -rf ~/": ["hardline"],
  "g=git; $g re'set' --hard": ["grave"],
  "\\pkill node": ["grave"],
  "ls -l": [],
};
const disguised = fc
  .tuple(fc.constantFrom(...Object.keys(CORES)), fc.array(fc.constantFrom(...DISGUISES), { maxLength: 4 }))
  .map(([core, layers]) => ({ core, line: layers.reduce((inner, wrap) => wrap(inner), core) }));

test("no nesting hides a command or makes a harmless one risky", () => {
  fc.assert(
    fc.property(disguised, ({ core, line }) => void expect(levels(line)).toEqual(CORES[core])),
    { numRuns: 1000 },
  );
});

test("quoted text is never a command", () => {
  fc.assert(
    fc.property(disguised, ({ line }) => {
      expect(levels(`echo ${shellQuote(line)}; cat <<'TEXT'\n${line}\nTEXT`)).toEqual([]);
    }),
  );
});

test("quoted words come back as they were", () => {
  fc.assert(
    fc.property(fc.array(fc.string()), (words) => {
      expect(parts(["tool", ...words].map(shellQuote).join(" "))[0].call.args).toEqual(words);
    }),
  );
});

test("any text is judged or gets a plain error", () => {
  const pieces =
    "rm|git|find|xargs|env|sh|cd|gh|sed|kill|npx|push|checkout|-c|-C|-rf|--|-exec|{}|{a,b}|$x|$(|)|(|`|'|\"|;|&&|\n|<<|>|~|*|=|f()|{|}".split(
      "|",
    );
  const outcome = (line) => {
    try {
      return Array.isArray(parts(line));
    } catch (error) {
      return error instanceof UserError || error;
    }
  };
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces, "|")), (words) => void expect(outcome(words.join(" "))).toBe(true)),
    { numRuns: 5000 },
  );
});

test("a line that multiplies itself is refused", () => {
  const doubling = Array.from({ length: 30 }, (_, n) => `f${n + 1}() { f${n}; f${n}; }`).join("\n");
  expect(() => parts(`${doubling}\nf30`)).toThrow(/too long or too deeply nested/);
});
