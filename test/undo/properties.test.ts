import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { merge } from "../../src/base/merge.ts";
import { bash, createProject, edit, read } from "../support/project.ts";
import { meanwhile, numbered, ok, takeCensus, treeOf } from "./support.ts";

const RUNS = { numRuns: Number(process.env.RUNS ?? 6), endOnFailure: true };
const SLOW = { timeout: RUNS.numRuns * 20_000 };

const lineEdit = fc.record({
  file: fc.constantFrom("a.txt", "sub/b.txt"),
  line: fc.integer({ min: 1, max: 12 }),
  who: fc.constantFrom("user", "user's new file", "command", "tool"),
});
const lineEdits = fc.uniqueArray(lineEdit, {
  selector: ({ file, line }) => `${file}:${line}`,
  minLength: 4,
  maxLength: 12,
});

test("whatever the user edits between the agent's calls, undo keeps it", SLOW, async () => {
  const property = fc.asyncProperty(lineEdits, fc.boolean(), async (edits, large) => {
    const [project, alone] = [createProject({ git: false }), createProject({ git: false })];
    for (const each of [project, alone]) for (const file of ["a.txt", "sub/b.txt"]) each.put(file, numbered(12));
    if (large) await takeCensus(project);
    const act = (where, { file, line, who }) =>
      who === "user"
        ? where.put(file, where.text(file).replace(`line ${line}\n`, `user ${line}\nand more ${line}\n`))
        : where.put(`${file}.${line}/note`, "mine\n");
    const steps = edits.flatMap((each) => {
      const { file, line, who } = each;
      if (who === "command") return bash(`sed -i 's/^line ${line}$/agent ${line}/' ${file}`);
      if (who === "tool") return [read(file), edit(file, `line ${line}\n`, `agent ${line}\n`)];
      act(alone, each);
      return meanwhile(() => act(project, each), bash(`echo ${line} ${file}`));
    });
    await project.play([bash("touch made"), ...steps]);
    const made = treeOf(project.workspace);
    for (const { file, line, who } of edits)
      expect(made[file].includes(`agent ${line}\n`)).toBe(!who.startsWith("user"));

    await ok(project, "undo", "--yes");
    expect(treeOf(project.workspace, "many")).toEqual(treeOf(alone.workspace));
    await ok(project, "redo");
    expect(treeOf(project.workspace)).toEqual(made);
  });
  await fc.assert(property, RUNS);
});

const NAMES = [
  "a",
  "d",
  "d/a",
  "d/e",
  "d/e/f",
  "link",
  "'-x y'",
  String.raw`$'new\nline'`,
  String.raw`$'caf\xe9'`,
  "'[é]*'",
];
const name = fc.constantFrom(...NAMES.map((each) => `./${each}`));
const operation = fc.oneof(
  fc.tuple(name, fc.nat(99)).map(([path, n]) => String.raw`printf '\0\377\r\n${n}' > ${path}`),
  fc.tuple(name, fc.nat(99)).map(([path, n]) => `echo ${n} >> ${path}`),
  name.map((path) => `rm -rf ${path}`),
  name.map((path) => `rm -rf ${path}; mkdir -p ${path}`),
  fc.tuple(name, name).map(([from, to]) => `mv ${from} ${to}`),
  fc.tuple(name, name).map(([from, to]) => `rm -rf ${to}; ln -s ${from} ${to}`),
  fc.tuple(name, fc.constantFrom(700, 755, 750)).map(([path, mode]) => `chmod ${mode} ${path}`),
);
const commands = fc.array(fc.array(operation, { minLength: 1, maxLength: 4 }), { minLength: 2, maxLength: 5 });

test("undo restores the tree byte for byte, and so does redo after any undo", SLOW, async () => {
  const property = fc.asyncProperty(commands, fc.boolean(), fc.boolean(), async (script, meddle, large) => {
    const project = createProject({ git: false });
    mkdirSync(project.path("d/e"), { recursive: true });
    for (const file of ["a", "d/a", "d/e/f", "-x y"]) project.put(file, `${file}\r\n`);
    writeFileSync(Buffer.from(`${project.workspace}/caf\xe9`, "latin1"), "odd");
    symlinkSync("d", project.path("link"));
    chmodSync(project.path("a"), 0o640);
    if (large) await takeCensus(project);
    const before = treeOf(project.workspace);
    const steps = script.map((each) => bash(`${each.join("; ")}; true`));
    await project.play([bash("echo agent > made"), ...steps], { args: ["--yolo"] });
    if (meddle) project.put("made", "mine\n");
    const made = treeOf(project.workspace);

    await ok(project, "undo", "--yes", "--force");
    expect(treeOf(project.workspace)).toEqual(before);
    await ok(project, "redo");
    expect(treeOf(project.workspace)).toEqual(made);
  });
  await fc.assert(property, RUNS);
});

const merged = (...texts) => merge(...texts.map((text) => Buffer.from(text, "latin1")))?.toString("latin1");

test("a merge holds both sides' edits to different lines, whatever the bytes", () => {
  const lines = fc.array(
    fc.tuple(fc.constantFrom("ours", "theirs", "both", "neither"), fc.constantFrom("\n", "\r\n", "\xff\n")),
  );
  fc.assert(
    fc.property(lines, (plan) => {
      const text = (...sides) =>
        plan
          .map(
            ([who, end], at) => `${sides.includes(who) ? who : "base"} ${at}${end}${who === "both" ? `-${at}\n` : ""}`,
          )
          .map((line, at) => (plan[at][0] === "both" ? `+${at}\n${line}` : line))
          .join("");
      expect(merged(text(), text("ours", "both"), text("theirs", "both"))).toBe(text("ours", "theirs", "both"));
    }),
  );
});

test.for([
  ["one line", "a\n", "b\n", "c\n"],
  ["two insertions at one place", "a\n", "a\nb\n", "a\nc\n"],
  ["an insertion into removed lines", "a\nb\nc\n", "a\nx\nb\nc\n", "c\n"],
  ["a line after one that loses its ending", "a\nb\n", "a\nb\nc\n", "a\nb"],
  ["binary data", "\0\na\nb\n", "\0\nx\nb\n", "\0\na\ny\n"],
])("a merge refuses %s", ([, ...texts]) => {
  expect(merged(...texts)).toBeUndefined();
});
