// Every change that the daemon makes to an agent's folder.
import { cpSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../base/errors.ts";
import { AGENT_FILE } from "../config/agents.ts";
import type { Places } from "../plugin/services.ts";
import { BUILDER } from "./builder.ts";
import { avatarProblem } from "./definition/avatar.ts";
import { type Texts, writeOwn } from "./definition/files.ts";
import { masksOf } from "./definition/masks.ts";
import { faultText, parseAgent } from "./definition/parse.ts";
import { editSource } from "./definition/source.ts";
import { type OwnFile, type Site, siteOf } from "./folders.ts";
import { type Author, type Known, type Registry, USER } from "./registry.ts";

export type Edits = ReturnType<typeof createEdits>;

export function createEdits(places: Places, registry: Registry) {
  /** Throws where the changes would break it. */
  function check(site: Site, texts: Texts, changes: Texts): void {
    if (masksOf(texts).maskIn(changes[AGENT_FILE] ?? ""))
      throw new UserError(
        "Nothing was saved: it holds a key, which is hidden here. Use an editor, or make the key a secretRef.",
      );
    const problem = changes["avatar.svg"] !== undefined && avatarProblem(changes["avatar.svg"]);
    const defines = AGENT_FILE in changes || "mcp.json" in changes;
    const faults = defines ? parseAgent(site, { ...texts, ...changes }, places).faults.map(faultText) : [];
    if (problem || faults.length > 0) throw new UserError(`Nothing was saved. ${problem || faults.join("\n")}`);
  }

  /** The agent must just have been looked at, so that earlier changes are not taken for this author's. */
  function save(site: Site & { texts?: Texts }, changes: Texts, author: Author): Known {
    check(site, site.texts ?? {}, changes);
    if (!site.texts) registry.forget(site.id);
    for (const [file, text] of Object.entries(changes)) writeOwn(site, file as OwnFile, text);
    return registry.look(site, { author })!;
  }

  /** Where a new agent of this name goes. */
  function siteFor(name: string, project?: string): Site {
    const slug = name
      .toLowerCase()
      .replace(/[^\w\u00c0-\u1fff\u3040-\ud7ff]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 60);
    const site = siteOf(places.home, slug || "agent", project);
    if (site.id !== BUILDER && !existsSync(join(site.folder, AGENT_FILE))) return site;
    throw new UserError(`There is an agent in ${site.folder} already. Choose another name.`);
  }

  /** It may hold the agent's work, so it is kept. */
  function remove(agent: Known): void {
    if (!existsSync(agent.folder)) throw new UserError("The built-in builder cannot be removed.");
    const shelf = join(places.home, "agents-removed");
    mkdirSync(shelf, { recursive: true });
    cpSync(agent.folder, join(shelf, `${agent.id}-${Date.now()}`), { recursive: true, verbatimSymlinks: true });
    rmSync(agent.folder, { recursive: true });
    registry.forget(agent.id);
    registry.look(agent);
  }

  function approve(agent: Known): void {
    registry.forget(agent.id);
    registry.look(agent, { author: USER });
  }

  /** Puts back the keys that wait. */
  function refuse(agent: Known): void {
    const { approved, good } = registry.standingOf(agent.id)!;
    if (!approved) return remove(agent);
    const keys = Object.fromEntries(agent.pending.map(({ key }) => [key, good[key] ?? null]));
    const servers = "mcp" in keys && { "mcp.json": good["mcp.json"] as string | undefined };
    const changes = { [AGENT_FILE]: editSource(agent.texts[AGENT_FILE]!, keys), ...servers };
    const { pending } = save(agent, changes, { by: "user", agreed: false });
    if (pending.length > 0)
      throw new UserError(
        `The code or links of ${pending.map(({ key }) => key).join(", ")} have changed, and stay unused. Put those files back yourself.`,
      );
  }

  return { check, save, siteFor, remove, approve, refuse };
}
