import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { allKeys, settingsProblems } from "../../src/config/check.ts";
import { DEFAULTS } from "../../src/config/defaults.ts";
import { valueAt, withEntries } from "../../src/config/layers.ts";
import { isOrdinary } from "../../src/config/ordinary.ts";
import { tomlValue } from "../../src/config/toml-edit.ts";

const PAGE = new URL("../../docs/settings.md", import.meta.url);

function kindOf(schema) {
  const words = (schema.items ?? schema).enum?.map((word) => `\`${word}\``).join(", ");
  if (words) return schema.items ? `list of ${words}` : words;
  if (schema.anyOf) return "secret";
  if (Array.isArray(schema.type)) return "duration";
  if (schema.pattern?.includes("https")) return "URL";
  return (
    { string: "text", array: "list", integer: "whole number", boolean: "true or false" }[schema.type] ?? schema.type
  );
}

test("the manual's table of keys is the schema's (UPDATE=1 writes it)", () => {
  const rows = allKeys().map(({ key, schema }) => {
    const value = valueAt(DEFAULTS, key.split("."));
    const shown = value === undefined || value.length === 0 ? "" : `\`${tomlValue(value)}\``;
    return `| \`${key}\` | ${kindOf(schema)} | ${shown} | ${schema.description} |`;
  });
  const table = /(?<=\| Key +\| Value +\| Default +\| Meaning +\|\n.*\n)(\|.*\n)*/;
  if (process.env.UPDATE)
    writeFileSync(
      PAGE,
      readFileSync(PAGE, "utf8").replace(table, () => `${rows.join("\n")}\n`),
    );
  const unpadded = (text) => text.replace(/ +/g, " ").trim();
  expect(unpadded(table.exec(readFileSync(PAGE, "utf8"))[0])).toBe(unpadded(rows.join("\n")));
});

test("the defaults fit the schema", () => {
  expect(settingsProblems(DEFAULTS)).toEqual([]);
});

test("whatever passes as ordinary fits the schema", () => {
  const keys = allKeys().flatMap(({ key }) => key.split(".").map((_, depth, path) => path.slice(0, depth + 1)));
  const samples = [
    ["", "a", "0", "90s", "1.5h", "http://", "http://a/v1", "chat", "high", "yolo", true, null],
    [-1, 0, 1, 1.5, 1023, 1024, Infinity, NaN, [], ["a"], [1], {}, { a: 1 }],
    [{ secretRef: "env:A" }, { secretRef: "A" }, { prefix: "a" }, { secretRef: "secret:a", prefix: 1 }],
  ].flat();
  const entries = keys.flatMap((path) => samples.map((value) => ({ path, value })));
  const ordinary = entries.filter((entry) => isOrdinary(withEntries({}, [entry])));
  expect(ordinary.length).toBeGreaterThan(100);
  expect(ordinary.flatMap((entry) => settingsProblems(withEntries({}, [entry])))).toEqual([]);
  fc.assert(fc.property(fc.jsonValue(), (value) => !isOrdinary(value) || settingsProblems(value).length === 0));
});
