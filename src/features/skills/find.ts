// Finds skills (a folder with a SKILL.md) and commands (one Markdown file). From here on, both are skills.
import { closeSync, constants, existsSync, openSync, readdirSync, readSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { codeOf, messageOf, UserError } from "../../base/errors.ts";
import { isWithin } from "../../base/files.ts";
import { flagIn, type Frontmatter, parseFrontmatter, textIn } from "../../base/frontmatter.ts";
import { head } from "../../base/text.ts";
import { pluginPaths } from "../../config/found.ts";
import type { EnabledPlugin } from "../../plugin/found.ts";
import { foldersDownTo, projectTop, readForModel } from "../../plugin/scopes.ts";
import type { Env, Places } from "../../plugin/services.ts";
import { BUILT_IN } from "./built-in.ts";

/** A folder to look in. */
export interface Shelf {
  path: string;
  kind: "skills" | "commands";
  scope: "built-in" | "plugin" | "user" | "project";
  /** Links stay inside this folder. The user's own may lead anywhere. */
  fence?: string;
  plugin?: EnabledPlugin;
  /** Only headers are read, so a fault below one shows when the skill is loaded. */
  quick?: boolean;
}

export interface Skill extends Omit<Shelf, "kind" | "quick"> {
  name: string;
  description: string;
  hint?: string;
  /** Where its own files really are. A command has none. */
  folder?: string;
  forModel: boolean;
  forUser: boolean;
}

export interface Catalogue {
  skills: Map<string, Skill>;
  skipped: { name: string; path: string; state: "skipped" | "broken"; reason: string }[];
}

const DEPTH = 6;
/** Published skills often lie in a folder such as `.claude/skills` or `.curated`, so other dotted names are entered. */
const SKIPPED = /^(\.(git|system|trash|venv|_.*)|node_modules)$/;
const PROJECT_SHELVES = [
  ".claude/commands",
  ".snaffle/commands",
  "skills",
  ".pi/skills",
  ".codex/skills",
  ".agents/skills",
  ".claude/skills",
  ".snaffle/skills",
];

/** The weakest first. */
function shelvesFor(places: Places, env: Env, plugins: EnabledPlugin[]): Shelf[] {
  const { workspace, home, userHome, skipsUserFiles } = places;
  const claude = env.CLAUDE_CONFIG_DIR ?? `${userHome}/.claude`;
  const codex = env.CODEX_HOME ?? `${userHome}/.codex`;
  const others = [".pi/skills", ".pi/agent/skills", ".agents/skills"].map((name) => `${userHome}/${name}`);
  const own = [
    `${claude}/commands`,
    `${home}/commands`,
    `${codex}/skills`,
    ...others,
    `${claude}/skills`,
    `${home}/skills`,
  ];
  const top = projectTop(places);
  const projects = foldersDownTo(workspace)
    .filter((folder) => folder.length >= top.length && folder !== userHome)
    .flatMap((folder) => PROJECT_SHELVES.map((name) => `${folder}/${name}`));
  const shelves = (paths: string[], scope: Shelf["scope"], more?: Partial<Shelf>) =>
    paths
      .filter(existsSync)
      .map((path): Shelf => ({ path, kind: path.endsWith("/commands") ? "commands" : "skills", scope, ...more }));
  return [
    ...plugins.flatMap((plugin) =>
      (["commands", "skills"] as const).flatMap((kind) =>
        shelves(pluginPaths(plugin, kind), "plugin", { kind, plugin, fence: realpathSync(plugin.root) }),
      ),
    ),
    ...shelves(skipsUserFiles ? [] : own, "user"),
    ...shelves(projects, "project", { fence: top }),
  ];
}

function inside(path: string, fence: string | undefined): string {
  const real = realpathSync.native(path);
  if (fence && !isWithin(real, fence)) throw new UserError(`It is a link that leads out of ${fence}.`);
  return real;
}

function markdownAt(path: string, fence: string | undefined): string {
  const real = fence ? inside(path, fence) : path;
  if (!/\.md$/i.test(real)) throw new UserError("It is a link to a file that is not Markdown.");
  return real;
}

/** The fence is checked at each read, since a command may have put a link in the file's place. */
export const readSkill = ({ path, fence }: Pick<Shelf, "path" | "fence">): Frontmatter =>
  parseFrontmatter(readForModel(markdownAt(path, fence)));

const start = Buffer.allocUnsafeSlow(2048);

/** Decoding whole files would take most of the time, and an ordinary header is all that the index needs. */
function quickHeader(real: string): Frontmatter | undefined {
  const file = openSync(real, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const size = readSync(file, start, 0, start.length, 0);
    const end = start.indexOf("\n---\n");
    const header = end > 0 && end + 5 <= size ? parseFrontmatter(start.toString("utf8", 0, end + 5)) : undefined;
    return header?.fields.description ? header : undefined;
  } finally {
    closeSync(file);
  }
}

/** A name that can follow a slash and be a folder. */
const slug = (name: string) => name.replace(/[^\w\u00c0-\u1fff\u3040-\ud7ff-]+/g, "-").replace(/^-|-$/g, "");

function describe(shelf: Shelf, path: string, trail: string[], folder?: string): Skill {
  const file = (shelf.quick && quickHeader(markdownAt(path, shelf.fence))) || readSkill({ ...shelf, path });
  const { fields, body } = file;
  const description = [textIn(fields.description), textIn(fields.when_to_use)].join(" ").trim();
  if (!description && !body) throw new UserError("It is empty.");
  const named = textIn(fields.name);
  const own = folder ? slug(named.length <= 64 ? named : "") || slug(trail.at(-1)!) : trail.map(slug).join(":");
  if (!own) throw new UserError("It has no usable name. Use letters, digits and dashes.");
  return {
    scope: shelf.scope,
    fence: shelf.fence,
    plugin: shelf.plugin,
    path,
    folder,
    name: shelf.plugin ? `${shelf.plugin.name}:${own}` : own,
    description: head(description.replaceAll("\n", " ") || /^[#\s]*(.*)/.exec(body)![1]!, 1024),
    hint: head(textIn(fields["argument-hint"]), 120) || undefined,
    // A command without a description was not written for the model to choose.
    forModel: !flagIn(file, "disable-model-invocation") && Boolean(folder || description),
    forUser: flagIn(file, "user-invocable") ?? true,
  };
}

/** Adds what is on a shelf. A skill replaces an earlier one of its name. */
export function scan(shelf: Shelf, catalogue: Catalogue = { skills: new Map(), skipped: [] }): Catalogue {
  const { skills, skipped } = catalogue;
  const walked = new Set<string>();

  function add(skill: Skill): void {
    const { name } = skill;
    const old = skills.get(name);
    if (old?.path && realpathSync(old.path) !== realpathSync(skill.path))
      skipped.push({ name, path: old.path, state: "skipped", reason: `${skill.path} has the same name.` });
    skills.set(name, skill);
  }

  /** `known` is the real path, where no link was passed on the way. */
  function walk(path: string, trail: string[], known?: string): void {
    const names = trail.length > 0 ? trail : [basename(path)];
    const stem = [...names.slice(0, -1), names.at(-1)!.replace(/\.md$/i, "")];
    try {
      if (shelf.kind === "commands" && /\.md$/i.test(path)) return add(describe(shelf, path, stem));
      const real = known ?? inside(path, shelf.fence);
      if (walked.has(real)) return;
      walked.add(real);
      if (shelf.kind === "skills" && stem.at(-1) !== "skills") {
        const file = ["SKILL.md", "skill.md"].find((name) => existsSync(`${path}/${name}`));
        if (file) return add(describe(shelf, (path += `/${file}`), stem, real));
      }
      if (trail.length >= DEPTH) return;
      for (const entry of readdirSync(path, { withFileTypes: true })) {
        const { name } = entry;
        if (SKIPPED.test(name) || (entry.isFile() && (shelf.kind === "skills" || !/\.md$/i.test(name)))) continue;
        walk(`${path}/${name}`, [...trail, name], entry.isDirectory() ? `${real}/${name}` : undefined);
      }
    } catch (error) {
      if (codeOf(error) === "ENOTDIR") return;
      const reason = codeOf(error) === "ENOENT" ? "It is a link to nothing." : messageOf(error);
      skipped.push({ name: shelf.kind === "skills" ? stem.at(-1)! : stem.join(":"), path, state: "broken", reason });
    }
  }

  walk(shelf.path, []);
  return catalogue;
}

export function findSkills(places: Places, env: Env, plugins: EnabledPlugin[], quick = false): Catalogue {
  const skills = new Map(BUILT_IN.map((skill) => [skill.name, skill]));
  return shelvesFor(places, env, plugins).reduce<Catalogue>((found, shelf) => scan({ ...shelf, quick }, found), {
    skills,
    skipped: [],
  });
}
