import { readFileSync, writeFileSync } from "node:fs";

export function writeOrCheck(path, text) {
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (readFileSync(path, "utf8") !== text) throw new Error(`${path} is stale. Run \`npm run docs\`.`);
}
