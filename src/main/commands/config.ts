import { UsageError } from "../../base/errors.ts";
import { allKeys } from "../../config/check.ts";
import { isTable } from "../../config/layers.ts";
import { loadStandingConfig } from "../../config/load.ts";
import {
  getSetting,
  listSettings,
  overriddenBy,
  setSetting,
  settingsView,
  settingLines,
  unsetSetting,
} from "../../config/manage.ts";
import { placesFor } from "../../config/places.ts";
import { tomlValue } from "../../config/toml-edit.ts";
import { defineSubcommand, JSON_FLAG, WORKSPACE_FLAG } from "../cli.ts";
import { printLine, printListing, printTable, printText, say } from "../output.ts";

/** Text stands bare, so that a script can use it. */
function textFor(key: string, value: unknown): string {
  if (typeof value === "string") return value;
  return isTable(value) && !value.secretRef ? settingLines(key, value) : tomlValue(value);
}

export default defineSubcommand({
  usage: {
    "config [list]": "Every setting that holds here, and where it came from",
    "config get KEY": "One value, or a table of them. Exits with 1 where it is not set",
    "config set KEY VALUE": "Save a setting in your config.toml. Put quotes around a value that has spaces",
    "config unset KEY": "Remove one",
    "config keys": "Every key that there is",
  },
  flags: {
    project: { type: "boolean", help: "With set and unset: change this folder's .snaffle/config.toml" },
    json: JSON_FLAG,
    workspace: WORKSPACE_FLAG,
  },
  examples: [
    "snaffle config set model anthropic/claude-sonnet-4-6",
    'snaffle config set verify "npm test" --project',
    `snaffle config set permissions.deny '["Bash(git push:*)"]'`,
    "snaffle config set providers.openai.api_key env:WORK_OPENAI_KEY",
  ],
  async run([action = "list", key = "", text = ""], { json, project, workspace = "." }) {
    if (project && action !== "set" && action !== "unset") throw new UsageError("--project goes with set and unset.");
    const places = placesFor(workspace, process.env);
    const load = () => loadStandingConfig({ places, env: process.env });

    if (action === "keys") {
      const keys = allKeys().map(({ key: name, schema }) => ({ key: name, description: schema.description ?? "" }));
      return printTable(json, keys, ["KEY", "MEANING"], Object.values);
    }
    if (action === "list") {
      const rows = listSettings(await load());
      return printListing(json, rows, () => settingsView(rows, places));
    }
    if (action === "get") {
      const value = getSetting(await load(), key);
      if (value === undefined) say(`${key} is not set.`);
      else printText(json, value, textFor(key, value));
      return value === undefined ? 1 : 0;
    }
    const scope = project ? "project" : "user";
    printLine(await (action === "set" ? setSetting(places, scope, key, text) : unsetSetting(places, scope, key)));
    // The change is made. What would still keep it from holding is worth a word, but is no failure.
    try {
      const config = await load();
      const winner = overriddenBy(config, places, scope, key);
      if (action === "set" && winner) say(`${winner} sets ${key} too, and wins.`);
      if (project) config.warnings.forEach(say);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      say(`Still to mend: ${error.message}`);
    }
  },
});
