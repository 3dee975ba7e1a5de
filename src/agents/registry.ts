// The agents as they are on disk, and what of that holds.
import { basename, join } from "node:path";
import { messageOf, UserError } from "../base/errors.ts";
import { realPath } from "../base/files.ts";
import { formatCost } from "../base/format.ts";
import { digest } from "../base/ids.ts";
import { didYouMean } from "../base/nearest.ts";
import { AGENT_FILE, wantOfAgent } from "../config/agents.ts";
import { makePrivateFolder } from "../config/places.ts";
import { grantsIn } from "../config/trust.ts";
import type { Places } from "../plugin/services.ts";
import { ProtocolError } from "../protocol/errors.ts";
import type { AgentFault } from "../protocol/groups/agents.ts";
import { BUILDER, BUILDER_SOURCE } from "./builder.ts";
import { readOwn, stampOf, type Texts } from "./definition/files.ts";
import { defaultWorkspace, faultText, parseAgent, type Parsed } from "./definition/parse.ts";
import { DEFAULT_BUDGET, inForce, same, weigh, wideningsOf } from "./definition/rights.ts";
import { OWN_FILES, type Site, siteOf, sitesIn } from "./folders.ts";
import { recordVersions, type Version } from "./history.ts";
import { pacer } from "./pacer.ts";
import { openRecords } from "./records.ts";
import type { Definition, FolderAgent } from "./service.ts";

export interface Known extends FolderAgent {
  texts: Texts;
  /** Files that it runs without, since they cannot be read. */
  unread: AgentFault[];
  parsed: Parsed;
  /** Covers all that an approval would grant. */
  revision: string;
  stamp: string;
}

/** Throws where it cannot be read, so that nothing is saved over it. */
export function memoryOf({ texts, unread }: Known): string {
  const fault = unread.find(({ file }) => file.endsWith("memory.md"));
  if (fault) throw new UserError(faultText(fault));
  return texts["memory.md"] ?? "";
}

/** Who made a change that is being saved through the daemon, and whether the user has agreed to it. */
export interface Author {
  by: Version["by"];
  agreed: boolean;
}
export const USER: Author = { by: "user", agreed: true };

export type Registry = ReturnType<typeof openRegistry>;

/** `changed` is told whether a definition is among what has changed. */
export function openRegistry(places: Places, changed: (redefined: boolean) => void) {
  const { home } = places;
  const known = new Map<string, Known>();
  const { get, record, note, spentToday, spend } = openRecords(home);
  let exposures = 0;

  /** Anything that works in a project can write its agents, so only trusting the project vouches for them, and only once. */
  function authorOf({ id, folder, project }: Site, texts: Texts): Author {
    if (!project) return get("exposed")?.exposed ? { by: "agent", agreed: false } : USER;
    const { fingerprint } = wantOfAgent(basename(folder), texts[AGENT_FILE] ?? "", texts["mcp.json"]);
    const isNew = !get("standing", id)?.standing?.approved;
    return { by: "unknown", agreed: isNew && grantsIn(home).get(project)?.fingerprints.includes(fingerprint) === true };
  }

  function readAll(site: Site): Pick<Known, "texts" | "unread" | "parsed"> {
    const texts: Texts = {};
    const [unread, faults]: [AgentFault[], AgentFault[]] = [[], []];
    for (const file of OWN_FILES) {
      try {
        texts[file] = stampOf(site, file) ? readOwn(site, file) : undefined;
      } catch (error) {
        (file === "avatar.svg" || file === "memory.md" ? unread : faults).push({
          file: join(site.folder, file),
          line: 1,
          message: messageOf(error),
        });
      }
    }
    if (site.id === BUILDER) texts[AGENT_FILE] ??= BUILDER_SOURCE;
    return { texts, unread, parsed: faults.length > 0 ? { faults } : parseAgent(site, texts, places) };
  }

  /** Reads an agent again. `ifChanged` goes by its own files, and so misses what they name. */
  function look(site: Site, { author, ifChanged }: { author?: Author; ifChanged?: boolean } = {}): Known | undefined {
    const { id, folder, project } = site;
    const stamps = OWN_FILES.map((file) => stampOf(site, file));
    const [stamp, before] = [stamps.join(), known.get(id)];
    if (!stamps[0] && id !== BUILDER) return void (known.delete(id) && changed(true));
    if (!author && before?.stamp === stamp && before.definition) {
      const { texts, parsed } = before;
      if (ifChanged || same(parseAgent(site, texts, places, parsed.source), parsed)) return before;
    }

    const { texts, unread, parsed } = readAll(site);
    const { by, agreed } = author ?? (stamps[0] ? authorOf(site, texts) : USER);
    const last = get("standing", id);
    const { definition: written, source, faults } = parsed;
    const isTrusted = project && !author && agreed;
    const standing = written
      ? weigh(
          isTrusted ? undefined : last?.standing,
          written,
          { ...source!.keys, "mcp.json": texts["mcp.json"] },
          agreed,
        )
      : agreed || last?.stamp === stamp || (project && !last?.standing)
        ? last?.standing
        : { seen: {}, good: {}, ...last?.standing, suspect: true };
    // A file that is being saved in place is empty for a moment.
    const settled = Object.entries(texts).filter(([, text]) => author || text !== "");
    if (last?.stamp !== stamp) recordVersions(home, id, Object.fromEntries(settled), by);
    if (last?.stamp !== stamp || !same(last.standing, standing)) record({ type: "standing", id, standing, stamp });

    const definition = written && standing?.approved && { ...written, ...inForce(written, standing.approved) };
    const pending = written ? wideningsOf(written, standing!) : [];
    const revision = digest(JSON.stringify([texts[AGENT_FILE], texts["mcp.json"], written])).slice(0, 16);
    const now = { id, folder, project, definition, faults, pending, texts, unread, parsed, revision, stamp };
    known.set(id, now);
    const redefined = !before || !same(before.definition, definition);
    if (redefined || !same([before.stamp, before.pending, before.faults], [stamp, pending, faults])) changed(redefined);
    return now;
  }

  const sites = () => new Map([siteOf(home, BUILDER), ...sitesIn(home)].map((site) => [site.id, site]));

  function list(): Known[] {
    const all = sites();
    for (const id of known.keys()) if (!all.has(id) && known.delete(id)) changed(true);
    const found = [...all.values()].flatMap((site) => look(site, { ifChanged: true }) ?? []);
    // All that an agent could have written has been seen now.
    if (exposures === 0 && get("exposed")?.exposed) note({ type: "exposed", exposed: false });
    return found;
  }

  /** The same, but the daemon goes on answering while definitions are read for the first time. */
  async function listGently(): Promise<Known[]> {
    const rest = pacer();
    for (const [id, site] of sites()) if (!known.has(id) && look(site)) await rest();
    return list();
  }

  /** As they were last seen, which the watcher keeps recent. */
  const recent = (): Known[] => [...sites()].flatMap(([id, site]) => known.get(id) ?? look(site) ?? []);

  function byId(id: string): Known | undefined {
    const last = known.get(id);
    // A project may have lost its trust.
    const site = last && !last.project ? last : sites().get(id);
    return site && look(site);
  }

  function find(name: string): Known {
    const exact = byId(name);
    if (exact) return exact;
    const all = list();
    const isMeant = ({ folder, parsed }: Known) =>
      [basename(folder), parsed.definition?.name].some((each) => each?.toLowerCase() === name.toLowerCase());
    const meant = all.filter(isMeant);
    if (meant.length === 1) return look(meant[0]!)!;
    if (meant.length > 1)
      throw new UserError(`"${name}" could be ${meant.map(({ id }) => id).join(" or ")}. Say which.`);
    const hint = didYouMean(
      name,
      all.map(({ id }) => id),
    );
    throw new ProtocolError(
      "invalidParams",
      `There is no agent "${name}".${hint} \`snaffle agents list\` shows them. A project's agents need \`snaffle trust\`.`,
    );
  }

  /** Reads it again, and throws where it cannot run. */
  function runnable(id: string): Definition {
    const agent = byId(id);
    if (!agent) throw new UserError(`There is no agent ${id}. It was removed, or its project is no longer trusted.`);
    const { definition, faults } = agent;
    if (faults.length > 0) throw new UserError(`The agent ${id} is broken. ${faults.map(faultText).join("\n")}`);
    const remedy = `\`snaffle agents approve ${id}\` shows what it asks for.`;
    if (!definition) throw new UserError(`The agent ${id} is new, and waits for you. ${remedy}`);
    const { workspace } = definition;
    if (realPath(workspace) !== workspace) throw new UserError(`${workspace} has become a link. ${remedy}`);
    if (workspace === defaultWorkspace(agent)) makePrivateFolder(workspace);
    return definition;
  }

  function overBudget(id: string): string | undefined {
    const { daily, tokens } = { ...DEFAULT_BUDGET, ...known.get(id)?.definition?.budget };
    const spent = spentToday(id);
    const remedy = (key: string) => `Raise budget.${key} in ${AGENT_FILE}, or wait for tomorrow.`;
    if (spent.dollars >= daily) return `${id} has spent its daily budget of ${formatCost(daily)}. ${remedy("daily")}`;
    if (spent.tokens >= tokens)
      return `${id} has spent its daily budget of ${tokens} tokens of unknown price. ${remedy("tokens")}`;
  }

  // The last daemon died while an agent could write.
  if (get("exposed")?.exposed) list();

  return {
    list,
    listGently,
    recent,
    look,
    byId,
    find,
    runnable,
    spentToday,
    standingOf: (id: string) => get("standing", id)?.standing,
    spend,
    overBudget,
    /** The next look at it is as the first. */
    forget: (id: string) => record({ type: "standing", id }),
    /** Until the function that it returns is called, changes to global agents count as an agent's. */
    expose(): () => void {
      if (exposures === 0) {
        list();
        record({ type: "exposed", exposed: true });
      }
      exposures++;
      return () => void (--exposures === 0 && list());
    },
  };
}
