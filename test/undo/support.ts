import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { expect } from "vitest";
import { bash, until } from "../support/project.ts";

export const JSON_OUT = ["--output-format", "json"];

/** Every entry but `.git`, with its mode and bytes. Names are read as bytes, so odd ones count. */
export function treeOf(folder, skip = ".git", prefix = "", tree = {}) {
  for (const name of readdirSync(Buffer.from(`${folder}/${prefix}`, "latin1"), "latin1").sort()) {
    if (name === skip) continue;
    const path = Buffer.from(`${folder}/${prefix}${name}`, "latin1");
    const stat = lstatSync(path);
    const content = stat.isSymbolicLink()
      ? readlinkSync(path, "latin1")
      : stat.isFile()
        ? readFileSync(path, "latin1")
        : "";
    tree[prefix + name] = `${stat.mode.toString(8)} ${content}`;
    if (stat.isDirectory()) treeOf(folder, skip, `${prefix}${name}/`, tree);
  }
  return tree;
}

/** A step in which the user acts while the model thinks. */
export const meanwhile = (act, step) => async () => (await act(), step);

/** Runs a subcommand that must succeed, and gives what it printed. */
export async function ok(project, ...args) {
  const run = await project.snaffle(args);
  expect(run.code, run.stdout + run.stderr).toBe(0);
  return run.stdout;
}

/** Adds enough files for a census, and plays a turn that takes one. */
export async function takeCensus(project, files = 520) {
  for (let at = 0; at < files; at++) project.put(`many/${at % 4}/${at}.txt`, `filler ${at}\n`);
  if (project.has(".git")) project.commit();
  const filled = Date.now();
  await until(() => Date.now() > filled + 50);
  await project.play([bash("true")]);
  expect(readdirSync(storeOf(project))).toContain("census-2");
}

export const storeOf = ({ home }) => `${home}/undo/${readdirSync(`${home}/undo`)[0]}`;

export const packsOf = (store) => readdirSync(`${store}/copies`).map((name) => `${store}/copies/${name}`);

/** The bytes of all copies. */
export const storedText = (project) =>
  packsOf(storeOf(project))
    .map((pack) => readFileSync(pack, "latin1"))
    .join("");

export const numbered = (count, replaced = {}) =>
  Array.from({ length: count }, (_, at) => `${replaced[at + 1] ?? `line ${at + 1}`}\n`).join("");
