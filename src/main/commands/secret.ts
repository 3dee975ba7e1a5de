import { UsageError } from "../../base/errors.ts";
import { isMaskable } from "../../config/mask.ts";
import { placesFor } from "../../config/places.ts";
import { storedSecrets } from "../../config/secret-store.ts";
import { checkSecretName, removeSecret, storeSecret } from "../../features/secrets/manage.ts";
import type { Places } from "../../plugin/services.ts";
import { defineSubcommand, JSON_FLAG } from "../cli.ts";
import { printLine, printTable, say } from "../output.ts";
import { readSecret } from "../read-secret.ts";

async function set(places: Places, name: string): Promise<number | void> {
  checkSecretName(name);
  const given = await readSecret(`Value for ${name} (hidden): `);
  if (given === undefined) return 130;
  printLine(await storeSecret(places, name, given));
  if (!isMaskable(given.trim())) say("It is too short or too plain to be masked where it shows in text.");
}

export default defineSubcommand({
  usage: {
    "secret [list]": "The names of the stored secrets",
    "secret set NAME": "Store a value, typed hidden or piped in, so that it stays out of your shell's history",
    "secret remove NAME": "Delete one",
  },
  flags: { json: JSON_FLAG },
  examples: ["snaffle secret set anthropic", "pass show work/openai | snaffle secret set openai"],
  async run([action = "list", name = ""], { json }) {
    const places = placesFor(".", process.env);
    if (action === "list") {
      const rows = [...storedSecrets(places).keys()]
        .sort()
        .map((each) => ({ name: each, secretRef: `secret:${each}` }));
      const none = "No secrets yet. `snaffle secret set NAME` stores one.";
      return printTable(json, rows, ["NAME", "REFERENCE"], Object.values, none);
    }
    if (action === "set" && name.includes("="))
      throw new UsageError(
        "A value on the command line would stay in your shell's history. Run `snaffle secret set NAME` and type it, or pipe it in.",
      );
    if (action === "set") return set(places, name);
    printLine(await removeSecret(places, name));
  },
});
