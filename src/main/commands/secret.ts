import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { UsageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/nearest.ts";
import { isMaskable } from "../../config/mask.ts";
import { placesFor } from "../../config/places.ts";
import { changeSecrets, storedSecrets } from "../../config/secret-store.ts";
import type { Places } from "../../plugin/services.ts";
import { defineSubcommand, JSON_FLAG, oneOf } from "../cli.ts";
import { readPipedInput } from "../fronts/stdin.ts";
import { printLine, printListing } from "../output.ts";

const MOST_CHARACTERS = 16_384;

/** Gives `undefined` for Ctrl+C or Ctrl+D. */
function askHidden(prompt: string): Promise<string | undefined> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({ input: process.stdin, output: nowhere, terminal: true, historySize: 0 });
  process.stderr.write(prompt);
  const typed: string[] = [];
  return new Promise((resolve) => {
    // The lines of a paste come together. Any that were left unread would go to the shell.
    lines.on("line", (line) => typed.push(line) === 1 && setTimeout(() => lines.close(), 50));
    lines.on("close", () => {
      process.stderr.write("\n");
      resolve(typed.length > 0 ? [...typed, lines.line].join("\n") : undefined);
    });
  });
}

async function set(places: Places, name: string): Promise<number | void> {
  if (!/^\w[\w.-]{0,63}$/.test(name))
    throw new UsageError("A secret's name is up to 64 letters, digits, dots, dashes and underscores.");
  const given = process.stdin.isTTY ? await askHidden(`Value for ${name} (hidden): `) : await readPipedInput(false);
  if (given === undefined) return 130;
  const value = given.trim();
  if (!value) throw new UsageError(`The value is empty, so ${name} stays as it was.`);
  if (value.length > MOST_CHARACTERS || /[\0\ufffd]/.test(value))
    throw new UsageError(
      `A secret is UTF-8 text of at most ${MOST_CHARACTERS} characters, so ${name} stays as it was.`,
    );
  await changeSecrets(places, (secrets) => secrets.set(name, { value }));
  printLine(`Stored ${name}. In settings, write { secretRef = "secret:${name}" }.`);
  if (!isMaskable(value)) process.stderr.write("It is too short or too plain to be masked where it shows in text.\n");
}

export default defineSubcommand({
  usage: {
    "secret [list]": "The names of the stored secrets",
    "secret set NAME": "Store a value, typed hidden or piped in",
    "secret remove NAME": "Delete one",
  },
  flags: { json: JSON_FLAG },
  examples: ["snaffle secret set anthropic", "pass show work/openai | snaffle secret set openai"],
  async run([word = "list", name, ...rest], { json }) {
    const action = await oneOf(word, ["list", "set", "remove"], "snaffle secret");
    const places = placesFor(".", process.env);
    if (action === "list") {
      const rows = [...storedSecrets(places).keys()]
        .sort()
        .map((each) => ({ name: each, secretRef: `secret:${each}` }));
      if (rows.length === 0 && !json) return printLine("No secrets yet. `snaffle secret set NAME` stores one.");
      return printListing(json, rows, () => ({
        type: "table",
        columns: ["NAME", "REFERENCE"],
        rows: rows.map(Object.values),
      }));
    }
    if (action === "set" && (rest.length > 0 || name?.includes("=")))
      throw new UsageError(
        "A value on the command line would stay in your shell's history. Run `snaffle secret set NAME` and type it, or pipe it in.",
      );
    if (name === undefined || rest.length > 0) throw new UsageError(`Write: snaffle secret ${action} NAME`);
    if (action === "set") return set(places, name);
    await changeSecrets(places, (secrets) => {
      if (!secrets.delete(name))
        throw new UsageError(`There is no secret called ${name}.${didYouMean(name, secrets.keys())}`);
    });
    printLine(`Removed ${name}.`);
  },
});
