import { loadStandingConfig } from "../../config/load.ts";
import { placesFor } from "../../config/places.ts";
import { findSkills } from "../../features/skills/find.ts";
import { install } from "../../features/skills/install.ts";
import { removeSkills } from "../../features/skills/remove.ts";
import { shelvesFor } from "../../features/skills/shelves.ts";
import { tableOf } from "../../features/skills/table.ts";
import type { Places } from "../../plugin/services.ts";
import { defineSubcommand, JSON_FLAG, WORKSPACE_FLAG } from "../cli.ts";
import { printLine, printListing } from "../output.ts";

async function list(places: Places, json: boolean | undefined): Promise<void> {
  const { found } = await loadStandingConfig({ places, env: process.env });
  const catalogue = findSkills(shelvesFor(places, process.env, found.plugins));
  const skills = [...catalogue.skills.values()].map(({ name, description, scope, path, forModel, forUser }) => {
    return { name, state: "ok", description, scope, path: path || null, forModel, forUser };
  });
  printListing(json, [...skills, ...catalogue.skipped], () => tableOf(catalogue));
}

export default defineSubcommand({
  usage: {
    "skills [list]": "The skills and commands that work in this folder, and those that were skipped",
    "skills add SOURCE [NAME...]": "Copy skills from a folder, a git URL or GitHub's OWNER/REPO, for every project",
    "skills remove NAME...": "Delete skills that were added",
  },
  flags: {
    force: { type: "boolean", help: "Replace a skill that is already there" },
    json: JSON_FLAG,
    workspace: WORKSPACE_FLAG,
  },
  examples: ["snaffle skills add anthropics/skills pdf", "snaffle skills add ./my-skill --force"],
  async run([action = "list", ...args], { force, json, workspace = "." }) {
    const places = placesFor(workspace, process.env);
    if (action === "list") return list(places, json);
    const [source = "", ...names] = args;
    if (action === "remove") return printLine(removeSkills(places, args));
    const here = { ...places, workspace: process.cwd() };
    printLine(await install(source, { places: here, env: process.env, names, replace: force }));
  },
});
