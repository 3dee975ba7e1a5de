// Copies skills from a folder or a git repository into the home.
import { existsSync, lstatSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf, UsageError, UserError } from "../../base/errors.ts";
import { locate } from "../../base/files.ts";
import { didYouMean } from "../../base/nearest.ts";
import { inert } from "../../base/text.ts";
import { download, isGitUrl, publicUrl, readFolder, withScratch, writeFolder } from "../../config/copy.ts";
import { makePrivateFolder } from "../../config/places.ts";
import type { Env, Places } from "../../plugin/services.ts";
import type { Effect } from "../../plugin/tool.ts";
import { scan } from "./find.ts";
import type { Skill } from "./shelves.ts";

/** The address of a page that shows a folder, on GitHub or GitLab. */
const PAGE = /^(https?:\/\/.+?)(?:\/-)?\/(?:tree|blob)\/([^/]+)(.*)$/;

function originOf(source: string, places: Places): { path: string; url?: string; ref?: string } {
  const folder = source.replace(/(^|\/)SKILL\.md$/, "$1.");
  const address = /^\w[\w-]*\/[\w.-]+$/.test(source) ? `https://github.com/${source}` : source;
  if (!isGitUrl(source) && existsSync(locate(folder, places))) return { path: locate(folder, places) };
  if (!isGitUrl(address))
    throw new UsageError(inert(`${publicUrl(source)} is not a folder, OWNER/REPO, or an https or ssh git URL.`));
  const [, url = address, ref, path = ""] = PAGE.exec(address) ?? [];
  return { url, ref, path: path.replace(/\/SKILL\.md$/, "") };
}

export function effectsOf(name: string, source: string, places: Places): Effect[] {
  const { url, path } = originOf(source, places);
  const asking: Effect = { kind: "extend", what: `the skill ${name} from ${url ?? path}, for every project` };
  if (!url) return [asking, { kind: "read", path }];
  const host = URL.parse(url.replace(/^([^/]*?):(?!\/\/)/, "ssh://$1/"))?.hostname;
  return host ? [asking, { kind: "network", host }] : [asking];
}

interface Installing {
  places: Places;
  env: Env;
  /** Left empty, all that the source holds. */
  names: string[];
  replace?: boolean;
}

/** Gives a line for each skill. Throws where none was added. */
export function install(source: string, { places, env, names, replace }: Installing): Promise<string> {
  const { url, ref, path } = originOf(source, places);
  return withScratch(places, async (scratch) => {
    // A skill at the top that states no name takes the repository's.
    const fence = url ? join(scratch, basename(join("/", url), ".git") || "skill") : path;
    if (url) renameSync(await download(scratch, env, url, ref), fence);
    const { skills, skipped } = scan({ path: url ? join(fence, path) : path, fence, kind: "skills", scope: "user" });
    const wanted = ({ name }: { name: string }) => names.length === 0 || names.includes(name);
    const lines = skipped.filter(wanted).map((each) => `Skipped ${each.path}: ${each.reason}`);
    const report = () => inert(lines.join("\n").replaceAll(`${scratch}/`, ""));

    function add({ name, folder }: Skill): void {
      const [draft, target] = [join(scratch, `${name} new`), join(places.home, "skills", name)];
      const taken = lstatSync(target, { throwIfNoEntry: false });
      if (taken && !replace) throw new UserError("It is already there. `snaffle skills add --force` replaces it.");
      writeFolder(draft, readFolder(folder!, fence));
      makePrivateFolder(join(places.home, "skills"));
      if (taken) renameSync(target, join(scratch, `${name} old`));
      renameSync(draft, target);
    }

    const missing = names.find((name) => !skills.has(name));
    if (missing) lines.push(`It holds no skill ${missing}.${didYouMean(missing, skills.keys())}`);
    else if (skills.size === 0) lines.push("It holds no folder with a usable SKILL.md.");
    for (const skill of missing ? [] : [...skills.values()].filter(wanted)) {
      try {
        add(skill);
        lines.push(`Added ${skill.name}.`);
      } catch (error) {
        lines.push(`Skipped ${skill.name}: ${messageOf(error)}`);
      }
    }
    if (!lines.some((line) => line.startsWith("Added"))) throw new UserError(report());
    return report();
  });
}
