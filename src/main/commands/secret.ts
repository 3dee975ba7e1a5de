import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { UsageError } from "../../base/errors.ts";
import { isMaskable } from "../../config/mask.ts";
import { placesFor } from "../../config/places.ts";
import { storedSecrets } from "../../config/secret-store.ts";
import { checkSecretName, removeSecret, storeSecret } from "../../features/secrets/manage.ts";
import type { Places } from "../../plugin/services.ts";
import { defineSubcommand, JSON_FLAG, oneOf } from "../cli.ts";
import { readPipedInput } from "../fronts/stdin.ts";
import { printLine, printListing } from "../output.ts";

/** Gives `undefined` for Ctrl+C or Ctrl+D. */
export function askHidden(prompt: string): Promise<string | undefined> {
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
  checkSecretName(name);
  const given = process.stdin.isTTY ? await askHidden(`Value for ${name} (hidden): `) : await readPipedInput(false);
  if (given === undefined) return 130;
  printLine(await storeSecret(places, name, given));
  if (!isMaskable(given.trim()))
    process.stderr.write("It is too short or too plain to be masked where it shows in text.\n");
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
    printLine(await removeSecret(places, name));
  },
});
