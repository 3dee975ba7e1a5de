import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { formatMs, toMs } from "../../src/base/duration.ts";
import { UserError } from "../../src/base/errors.ts";
import { lex } from "../../src/base/markdown.ts";
import { parsePatch } from "../../src/features/files/change/patch-format.ts";
import { parseFlags } from "../../src/main/cli.ts";
import { openJournal } from "../../src/session/journal.ts";
import { toHtml } from "../../src/ui/export/html.ts";
import { PARSERS } from "./parsers.ts";

/** Gives what `work` threw, unless that is a refusal. */
async function crashOf(work) {
  try {
    await work();
  } catch (error) {
    return error instanceof UserError ? undefined : error;
  }
}

test.for(Object.entries(PARSERS))("%s: any text is read or refused", async ([, parser]) => {
  const { pieces, parse, around } = { around: (text) => text, ...parser };
  const some = (maxLength) =>
    fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((each) => each.join(""));
  // The middle repeats, which finds deep recursion.
  const texts = fc.tuple(some(12), some(2), fc.constantFrom(1, 2, 20, 300), some(12));
  await fc.assert(
    fc.asyncProperty(texts, async ([start, middle, times, end]) => {
      expect(await crashOf(() => parse(around(start + middle.repeat(times) + end)))).toBeUndefined();
    }),
    { numRuns: Number(process.env.RUNS ?? 150) },
  );
});

test.for(
  [
    ["commands", `a=b; ${"a=$a$a; ".repeat(19)}${"cat $a; ".repeat(10_000)}`, "too long or too deeply nested"],
    ["commands", `cat ${"$(".repeat(200_000)}`, "too deeply nested"],
    ["rules", `Read(${"{".repeat(100_000)})`, "over 4096 characters"],
    ["AGENT.md", `---\na: ${"]".repeat(500_000)}\n---\n`, "over 64,000 characters"],
    ["JSON with comments", "[".repeat(100_000), "nested too deeply"],
  ].map(([name, text, said]) => ({ name, text, said })),
)("$name: a flood is refused as $said", ({ name, text, said }) => {
  expect(() => PARSERS[name].parse(text)).toThrow(said);
});

test("a key is saved above any number of comments", () => {
  const text = `${"#\n".repeat(100_000)}\n# About z\n[z]\n`;
  expect(PARSERS.TOML.parse(text).slice(200_000)).toBe('\nmodel = "a"\n\n# About z\n[z]\n');
});

test.for(["*a ", "> ", "- ", "[a]("])("%j without end is exported as it is written", (mark) => {
  const text = mark.repeat(33_000);
  const reply = { seq: 1, at: 0, type: "model.responded", parts: [{ type: "text", text }], usage: {} };
  expect(toHtml("", [reply as never], () => Buffer.of()).includes(text.replaceAll(">", "&#62;").trim())).toBe(true);
});

test("Markdown whose blocks take quadratic time comes back as it is written", () => {
  const text = "> - a\na\n".repeat(100_000);
  expect(lex(text).map(({ type, raw }) => [type, raw === text])).toEqual([["html", true]]);
});

test("flags are read or refused, and what follows -- is never one", async () => {
  const flags = {
    print: { type: "boolean", short: "p", help: "" },
    model: { type: "string", short: "m", help: "" },
  } as const;
  const words = fc.array(
    fc.string({ unit: fc.constantFrom("-", "--", "p", "m", "print", "model", "=", " ", "1"), maxLength: 4 }),
  );
  await fc.assert(
    fc.asyncProperty(words, async (given) => {
      expect(await crashOf(() => parseFlags(given, flags))).toBeUndefined();
      expect(await parseFlags(["-p", "--", ...given], flags)).toEqual({ args: given, values: { print: true } });
    }),
  );
});

test("a duration reads back as it is shown, to the minute", () => {
  fc.assert(
    fc.property(fc.nat(2 ** 31 - 60_000), (ms) => {
      expect(Math.abs(toMs(formatMs(ms)) - ms)).toBeLessThan(ms < 3_599_500 ? 501 : 60_000);
    }),
  );
});

test("a patch adds the lines that it was made of, whatever they look like", () => {
  const lines = fc.array(fc.constantFrom("", "+", "@@", "*** End Patch", "*** Add File: b", " a", "😀"));
  fc.assert(
    fc.property(lines, (added) => {
      const patch = ["*** Begin Patch", "*** Add File: a", ...added.map((line) => `+${line}`), "*** End Patch"];
      const content = added.map((line) => `${line}\n`).join("");
      expect(parsePatch(patch.join("\n"))).toEqual([{ action: "Add", name: "a", content }]);
    }),
  );
});

test("a journal that is cut at any byte keeps its whole entries, and takes more", () => {
  const folder = mkdtempSync(`${tmpdir()}/snaffle-test-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = `${folder}/journal`;
  function open() {
    const entries = [];
    return {
      entries,
      ...openJournal({ path, version: 1, fold: (entry) => entries.push(entry), snapshot: () => entries }),
    };
  }
  fc.assert(
    fc.property(fc.array(fc.string({ unit: "binary" })), fc.nat(), (texts, at) => {
      rmSync(path, { force: true });
      const written = ["first", ...texts].map((text) => ({ type: "said", text }));
      written.forEach(open().record);
      const bytes = readFileSync(path);
      const left = bytes.subarray(0, at % bytes.length);
      writeFileSync(path, left);
      open().record({ type: "last" });
      const whole = Math.max(0, left.filter((byte) => byte === 10).length - 1);
      expect(open().entries).toEqual([...written.slice(0, whole), { type: "last" }]);
    }),
    { numRuns: 25 },
  );
});
