import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const MANUAL = readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
const proseOf = (page) => readFileSync(page, "utf8").replace(/^```[^]*?^```$/gm, "");
const anchorsOf = (page) =>
  proseOf(page)
    .match(/(?<=^#+ ).*/gm)
    .map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );

test("every link in the manual leads somewhere, and the README lists every page", () => {
  const broken = ["README.md", "CONTRIBUTING.md", ...MANUAL].flatMap((page) =>
    [
      ...proseOf(page)
        .replace(/`[^`\n]*`/g, "")
        .matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g),
    ].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(MANUAL.filter((page) => !proseOf("README.md").includes(`(${page})`))).toEqual([]);
});
