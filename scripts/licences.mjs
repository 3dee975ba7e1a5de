// Bundling a library copies it, and its licence has to go with the copy.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licences of the packages that these modules come from, as one text. */
export function licencesOf(moduleIds) {
  const folders = new Set(moduleIds.flatMap((id) => /^\/.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []));
  const texts = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : ""}\n`;
  });
  return texts.join(`\n${"-".repeat(80)}\n\n`);
}
