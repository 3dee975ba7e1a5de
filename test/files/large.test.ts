import fc from "fast-check";
import { expect, test } from "vitest";
import { hunksBetween } from "../../src/base/diff.ts";
import { planEdit } from "../../src/features/files/change/edit.ts";
import { replaceText } from "../../src/features/files/change/replace.ts";
import { diffView } from "../../src/features/files/change/view.ts";
import { asShown, decodeFile } from "../../src/features/files/text.ts";
import { call, createProject, edit, read } from "../support/project.ts";
import { numbered, results, views } from "./support.ts";

const pieces = (units, maxLength) =>
  fc.array(fc.constantFrom(...units), { minLength: 1, maxLength, size: "max" }).map((each) => each.join(""));
const inFile = pieces(["a", "b", "  ", "\t", "\n", "\r\n", "\r", "é", "’", "\udce9"], 8);
const said = pieces(["a", "b", "  ", "\n", "\r\n", "é", "'", "\ufffd", "\\n", "e\u0301"], 3);
const bytesOf = (text) => decodeFile(Buffer.alloc(0)).encode(text);

function outcome(work) {
  try {
    return work();
  } catch (error) {
    return error.message;
  }
}

test("an edit of the lines around the matches does what one of the whole text would", () => {
  const filler = `${"#".repeat(17_000)}\n`.repeat(3);
  const texts = fc.tuple(fc.constantFrom("", "\ufeff"), inFile, inFile, inFile);
  fc.assert(
    fc.property(texts, said, said, fc.boolean(), ([mark, ...parts], old, fresh, all) => {
      const before = bytesOf(`${mark}${parts.join(filler)}é`);
      const file = decodeFile(before);
      const expected = outcome(() => replaceText(file.text, old, fresh, all)) ?? "is not in the file";
      fc.pre(old !== fresh);
      const change = { before, after: before };
      const plan = { open: () => change, bytesOf: () => before, api: { gate: { mayRead: () => false } } };
      const words = outcome(() => planEdit(plan, { old_string: old, new_string: fresh, replace_all: all }));
      const where = expected.matches > 1 ? `${expected.matches} places.` : `line ${expected.line}.`;
      const isRefused = typeof expected === "string";

      expect(words).toContain(isRefused ? expected : where);
      expect(change.after.equals(isRefused ? before : file.encode(expected.text))).toBe(true);
    }),
    { numRuns: 100 },
  );
});

test("more matches than memory allows are refused", () => {
  expect(() => replaceText(",".repeat(1_000_001), ",", ";", true)).toThrow(/over a million places/);
});

test("a diff of the lines around the changes is that of the whole text", () => {
  // The changes lie about a block from either end.
  const filler = (word) => fc.integer({ min: 65_500, max: 65_560 }).map((size) => ({ word, size }));
  const fill = ({ word, size }) => numbered(700).replaceAll("line", word.repeat(90)).slice(0, size);
  fc.assert(
    fc.property(filler("x"), inFile, inFile, filler("y"), (above, old, fresh, below) => {
      const [before, after] = [old, fresh].map((middle) => bytesOf(fill(above) + middle + fill(below)));
      const [{ hunks }] = diffView([{ path: "/a", before, after }], { workspace: "/" }).files;
      expect(hunks).toBe(hunksBetween(...[before, after].map((bytes) => asShown(decodeFile(bytes).text))));
    }),
    { numRuns: 30 },
  );
});

test("lines far into a large file are read, found and changed under their own numbers", async () => {
  const project = createProject({ git: false });
  const text = `\ufeff${numbered(150_000).replaceAll("\n", "\r\n")}`;
  project.put("big.txt", text);
  const answers = await results(project, [
    edit("big.txt", "line 123456\nline 123457", "é\nadded\nline 123457"),
    read("big.txt", { offset: 123_457, limit: 1 }),
    edit("big.txt", "line 14999\n", "line 14999\nline 149999\n"),
    edit("big.txt", "line 149999", "twice"),
    edit("big.txt", "line 9999", "often"),
    edit("big.txt", "\tline 77777 ", "\tloose "),
    call("grep", { pattern: "line", head_limit: 2 }),
  ]);

  expect(answers).toEqual([
    "Edited line 123456.",
    expect.stringMatching(/^added\n\[Lines 123457-123457 /),
    "Edited line 14999.",
    expect.stringContaining("matches 2 places (lines 15000, 150001)"),
    expect.stringContaining("(lines 9999, 99991, 99992,"),
    expect.stringMatching(/^Edited line 77778\. old_string differed/),
    "big.txt\n1:line 1\n2:line 2\n[Only the first 2 results. Narrow the search.]",
  ]);
  expect(views(project)[0].files[0].hunks).toBe(
    "@@ -123453,7 +123453,8 @@\n line 123453\n line 123454\n line 123455\n-line 123456\n+é\n+added\n line 123457\n line 123458\n line 123459\n",
  );
  const expected = text.replace("line 123456", "é\r\nadded").replace("line 14999\r\n", "$&line 149999\r\n");
  expect(project.bytes("big.txt").equals(Buffer.from(expected.replace("line 77777", "loose ")))).toBe(true);
});
