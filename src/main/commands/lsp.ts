import { placesFor } from "../../config/places.ts";
import { addServer, listServers, PRESET_NAMES, removeServer } from "../../features/lsp/manage.ts";
import { defineSubcommand, JSON_FLAG, WORKSPACE_FLAG } from "../cli.ts";
import { printLine, printTable } from "../output.ts";

export default defineSubcommand({
  usage: {
    "lsp [list]": "The language servers, and whether each can start",
    "lsp add PRESET": `Add one of ${PRESET_NAMES}`,
    "lsp add NAME --language .EXT=ID -- COMMAND...": "Add another",
    "lsp remove NAME": "Remove one",
  },
  flags: {
    project: { type: "boolean", help: "Change the project's .snaffle/lsp.json, in place of your own" },
    language: { type: "string", multiple: true, value: ".EXT=ID", help: "A file ending and its language id" },
    workspace: WORKSPACE_FLAG,
    json: JSON_FLAG,
  },
  examples: ["snaffle lsp add python", "snaffle lsp add ruby --language .rb=ruby -- ruby-lsp"],
  async run([action = "list", name = "", ...command], { project, language = [], workspace = ".", json }) {
    const places = placesFor(workspace, process.env);
    if (action === "list") {
      const rows = await listServers(places, process.env);
      const cells = (row: (typeof rows)[0]) => [
        row.name,
        Object.keys(row.languages).join(" "),
        row.state,
        row.detail ?? "",
      ];
      const none = `None yet. \`snaffle lsp add\` takes ${PRESET_NAMES}.`;
      return printTable(json, rows, ["NAME", "FILES", "STATE", ""], cells, none);
    }
    const scope = project ? "project" : "user";
    if (action === "remove") return printLine(await removeServer(places, scope, name));
    printLine(await addServer(places, process.env, scope, name, command, language));
  },
});
