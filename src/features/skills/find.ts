// Finds skills (a folder with a SKILL.md) and commands (one Markdown file). From here on, both are skills.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { codeOf, messageOf, UserError } from "../../base/errors.ts";
import { isWithin } from "../../base/files.ts";
import { flagIn, type Frontmatter, parseFrontmatter, textIn } from "../../base/frontmatter.ts";
import { head } from "../../base/text.ts";
import { readForModel } from "../../plugin/scopes.ts";
import { builtInCatalogue, type Catalogue, type Shelf, type Skill, stampOf } from "./shelves.ts";

const DEPTH = 6;
/** Published skills often lie in a folder such as `.claude/skills` or `.curated`, so other dotted names are entered. */
const SKIPPED = /^(\.(git|system|trash|venv|_.*)|node_modules)$/;

function inside(path: string, fence: string | undefined): string {
  const real = realpathSync.native(path);
  if (fence && !isWithin(real, fence)) throw new UserError(`It is a link that leads out of ${fence}.`);
  return real;
}

/** The fence is checked at each read, since a command may have put a link in the file's place. */
export function readSkill({ path, fence }: Pick<Shelf, "path" | "fence">): Frontmatter {
  const real = fence ? inside(path, fence) : path;
  if (!/\.md$/i.test(real)) throw new UserError("It is a link to a file that is not Markdown.");
  return parseFrontmatter(readForModel(real));
}

/** A name that can follow a slash and be a folder. */
const slug = (name: string) => name.replace(/[^\w\u00c0-\u1fff\u3040-\ud7ff-]+/g, "-").replace(/^-|-$/g, "");

function describe(shelf: Shelf, path: string, trail: string[], folder?: string): Skill {
  const file = readSkill({ ...shelf, path });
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
export function scan(shelf: Shelf, catalogue: Catalogue = { skills: new Map(), skipped: [], stamps: [] }): Catalogue {
  const { skills, skipped, stamps } = catalogue;
  const walked = new Set<string>();

  // pi also takes a Markdown file at the top of its folder for a skill.
  const takesFile = (name: string, depth: number) =>
    /\.md$/i.test(name) &&
    (shelf.kind === "commands" ||
      (depth === 1 && /\/\.pi\/(agent\/)?skills$/.test(shelf.path) && name !== "README.md"));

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
    const mayBeSkill = shelf.kind === "skills" && stem.at(-1) !== "skills";
    const file = mayBeSkill && [`${path}/SKILL.md`, `${path}/skill.md`].find(existsSync);
    stamps.push([file || path, stampOf(file || path)]);
    try {
      if (!file && takesFile(names.at(-1)!, trail.length)) return add(describe(shelf, path, stem));
      const real = known ?? inside(path, shelf.fence);
      if (walked.has(real)) return;
      walked.add(real);
      if (file) return add(describe(shelf, (path = file), stem, real));
      if (trail.length >= DEPTH) return;
      for (const entry of readdirSync(path, { withFileTypes: true })) {
        const { name } = entry;
        if (SKIPPED.test(name) || (entry.isFile() && !takesFile(name, trail.length + 1))) continue;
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

export const findSkills = (shelves: Shelf[]): Catalogue =>
  shelves.reduce((found, shelf) => scan(shelf, found), builtInCatalogue());
