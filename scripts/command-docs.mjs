// Writes docs/commands.md from the built command's own help.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { writeOrCheck } from "./generated.mjs";

const bin = join(import.meta.dirname, "../bin/snaffle.js");
const snaffle = (...args) => execFileSync(process.execPath, [bin, ...args], { encoding: "utf8" }).trim();
const section = (...words) =>
  `## ${["snaffle", ...words].join(" ")}\n\n\`\`\`text\n${snaffle(...words, "--help")}\n\`\`\`\n`;

const names = snaffle("completion", "--for", "--", "").match(/^\S+/gm);
const sections = [section(), ...names.map((name) => section(name))];
writeOrCheck("docs/commands.md", `# Commands\n\nThis page is generated from \`--help\`.\n\n${sections.join("\n")}`);
