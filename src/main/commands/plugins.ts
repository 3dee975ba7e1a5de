import { inert } from "../../base/text.ts";
import { placesFor } from "../../config/places.ts";
import { addPlugins } from "../../features/extensions/add.ts";
import {
  disablePlugin,
  enablePlugin,
  listPlugins,
  pluginsView,
  removePlugin,
} from "../../features/extensions/shelf.ts";
import { defineSubcommand, JSON_FLAG, WORKSPACE_FLAG } from "../cli.ts";
import { printLine, printListing, printView } from "../output.ts";

export default defineSubcommand({
  usage: {
    "plugins [list]": "Show your plugins and this project's, and what each holds",
    "plugins add SOURCE [NAME...]": "Copy in a folder, a git URL[#REF], or the named plugins of a marketplace",
    "plugins enable NAME...": "Turn plugins on, or take up the changes to a project's",
    "plugins disable NAME...": "Turn them off",
    "plugins remove NAME...": "Delete them from the snaffle home",
  },
  flags: { json: JSON_FLAG, workspace: WORKSPACE_FLAG },
  examples: ["snaffle plugins add ./my-plugin", "snaffle plugins enable my-plugin"],
  async run([action = "list", ...names], { json, workspace = "." }) {
    const places = placesFor(workspace, process.env);
    if (action === "list") {
      const rows = await listPlugins(places);
      return printListing(json, rows, () => pluginsView(rows));
    }
    if (action === "add")
      return (await addPlugins(places, process.env, names[0]!, names.slice(1), (line) => printLine(inert(line))))
        ? 0
        : 1;
    for (const name of names) {
      const powers = action === "enable" && (await enablePlugin(places, name));
      printLine(
        powers ? `${name} is on. It will:` : await (action === "remove" ? removePlugin : disablePlugin)(places, name),
      );
      if (powers) printView(powers);
    }
  },
});
