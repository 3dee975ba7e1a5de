// From instruction files to text for the model: imports followed, copies left out, and nothing that a project may not send.
import { statSync } from "node:fs";
import { dirname, relative } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { isWithin, locate, realPath } from "../../base/files.ts";
import { listOf, parseFrontmatter } from "../../base/frontmatter.ts";
import { shortHash } from "../../base/ids.ts";
import type { Finding, PluginApi } from "../../plugin/plugin.ts";
import { readForModel } from "../../plugin/scopes.ts";
import type { Source } from "./sources.ts";

/** A rule that waits for a file that fits its `paths`. */
export interface Waiting extends Source {
  globs: string[];
}

export interface Loaded {
  text: string;
  /** One for each text that was taken in, by which a copy is known later. */
  keys: string[];
  waiting: Waiting[];
  findings: Finding[];
}

const IMPORT_DEPTH = 5;
/** Code and comments are matched so that they are passed over. */
const IMPORT =
  /^[ \t]*(`{3,}|~{3,})[^]*?(?:^[ \t]*\1|$(?![^]))|(`{1,2}).*?\2|<!--[^]*?(?:-->|$(?![^]))|(?<=^|[\s(*])@((?:\\ |[^\s`])+)/gm;

/** The files that a text imports. A word that names no file, such as @types/node, is just a word. */
function importsIn(text: string, from: { workspace: string; userHome: string }): string[] {
  const fileAt = (name: string) => {
    const path = attempt(() => locate(name.replaceAll("\\ ", " "), from));
    return path && attempt(() => statSync(path))?.isFile() ? path : undefined;
  };
  return [...text.matchAll(IMPORT)].flatMap(
    ([, , , name]) => (name && (fileAt(name) ?? fileAt(name.replace(/#.*|[.,;:!?)*]{1,4}$/, "")))) || [],
  );
}

/** A project's link or import reaches only files of that project that the model could read unasked. */
async function insistAllowed(api: PluginApi, path: string, fence: string): Promise<void> {
  const { places, settings, gate, exec } = api;
  // Claude Code's way to give each member of a team a file of their own.
  const personal = dirname(path) === locate("~/.claude", places) && path.endsWith(".md") && !places.skipsUserFiles;
  if (personal && !api.trusted) throw new UserError("It is a file of your own. To allow that, run `snaffle trust`.");
  const added = settings.permissions.add_dirs.map((folder) => locate(folder, places));
  if (!personal && ![fence, ...added].some((folder) => isWithin(path, folder)))
    throw new UserError("It leads outside the project. To allow that, name the folder with --add-dir.");
  // Above the workspace every read is a question, so there the rules and the file's kind decide.
  const above = !isWithin(path, places.workspace) && path.endsWith(".md");
  const { decision, reason } = await gate.judge([{ kind: "read", path }], above ? "yolo" : "ask");
  if (decision !== "allow") throw new UserError(reason);
  if (path.includes("/.git/") || (!personal && exec.boundary.accessTo(path) === "hidden"))
    throw new UserError("It may hold secrets.");
}

/** The rules whose `paths` fit a file. */
export async function rulesFor(path: string, rules: Waiting[], workspace: string): Promise<Waiting[]> {
  const { default: matcher } = await import("picomatch");
  return rules.filter(({ globs, folder = workspace }) =>
    globs.some((glob) => {
      // As in .gitignore, a pattern without a slash fits at any depth, and a folder stands for all that is in it.
      const pattern = glob
        .replace(/\/$/, "")
        .replace(/^[^/]*$/, "**/$&")
        .replace(/^\.?\//, "");
      return (
        isWithin(path, folder) && matcher([pattern || "**", `${pattern}/**`], { dot: true })(relative(folder, path))
      );
    }),
  );
}

/** `sent` holds the keys of what the model has already. */
export async function load(api: PluginApi, sources: Source[], sent: ReadonlySet<string> = new Set()): Promise<Loaded> {
  const { workspace, userHome } = api.places;
  const loaded: Loaded = { text: "", keys: [], waiting: [], findings: [] };
  const visited = new Set<string>();

  async function take(source: Source, depth: number): Promise<void> {
    const { path, folder, fence } = source;
    const name = isWithin(path, workspace) ? relative(workspace, path) : path;
    const report = (state: Finding["state"], detail?: string) =>
      loaded.findings.push({ area: "instructions", name, state, detail });
    const say = (text: string) => {
      const key = shortHash(`${folder} ${text}`);
      if (sent.has(key) || loaded.keys.includes(key)) return;
      loaded.keys.push(key);
      loaded.text += `## ${name}\n${text}\n\n`;
    };
    try {
      const real = realPath(path);
      if (visited.has(real)) return;
      if (depth > IMPORT_DEPTH) throw new UserError(`Imports go ${IMPORT_DEPTH} deep. Import it from higher up.`);
      if (fence && (depth > 0 || real !== path || folder!.length > workspace.length))
        await insistAllowed(api, real, fence);
      const whole = readForModel(real).replace(/\r\n?/g, "\n").trim();
      const rule = source.isRule ? parseFrontmatter(whole) : undefined;
      const globs = listOf(rule?.fields.paths);
      if (globs.length > 0 && !("globs" in source)) {
        loaded.waiting.push({ ...source, globs });
        return void report("ok", `For ${globs.join(", ")}`);
      }
      visited.add(real);
      const text = rule?.body ?? whole;
      const imports = text.includes("@") ? importsIn(text, { workspace: dirname(real), userHome }) : [];
      if (text.includes("\ufffd")) report("broken", "Some of its characters are unreadable. Save it as UTF-8.");
      else report("ok");
      // A file that only points at another adds nothing.
      if (text && (imports.length === 0 || !/^@\S+$/.test(text)))
        say(globs.length > 0 ? `For ${globs.join(", ")}:\n${text}` : text);
      for (const each of imports) await take({ path: each, folder, fence }, depth + 1);
    } catch (error) {
      report("skipped", messageOf(error));
      say(`${name} was left out. ${messageOf(error)}`);
    }
  }

  for (const source of sources) await take(source, 0);
  return loaded;
}
