// The user's own profiles: Claude Code's agent files, and tables in the settings.
import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf, UserError } from "../../base/errors.ts";
import { isWithin, realPath } from "../../base/files.ts";
import { listOf, parseFrontmatter, textIn } from "../../base/frontmatter.ts";
import { oneLine } from "../../base/text.ts";
import type { EnabledPlugin } from "../../plugin/found.ts";
import type { Finding, PluginApi } from "../../plugin/plugin.ts";
import { readForModel } from "../../plugin/scopes.ts";
import { BUILT_IN, type Profile } from "./profile.ts";

export interface Source {
  /** A folder of files, or one file. */
  path: string;
  /** For a project's files: they may not lead out of this folder. */
  project?: string;
  plugin?: EnabledPlugin;
}

function readProfile(source: string, { project, plugin }: Source): Profile {
  if (project && !(isWithin(realPath(source), project) && realPath(source).endsWith(".md")))
    throw new UserError("It is a link to something other than a Markdown file of this project.");
  const { fields, body } = parseFrontmatter(readForModel(source));
  const description = oneLine(textIn(fields.description), 300);
  if (!description) throw new UserError("It has no description. Add one to its header.");
  const name = (textIn(fields.name) || basename(source, ".md")).toLowerCase().replace(/[^\w.-]+/g, "-");
  const tools = listOf(fields.tools);
  return {
    name: plugin ? `${plugin.name}:${name}` : name,
    description,
    prompt: plugin ? body.replaceAll("${CLAUDE_PLUGIN_ROOT}", () => plugin.root) : body,
    // No other mode is taken: a profile can only tighten.
    access: fields.permissionmode === "plan" ? "read" : "write",
    tools: tools.length > 0 || Array.isArray(fields.tools) ? tools : undefined,
    deniedTools: listOf(fields.disallowedtools),
    model: textIn(fields.model).replace(/^inherit$/, "") || undefined,
    maxSteps: Number(textIn(fields.maxturns)) || undefined,
    source,
  };
}

const filesIn = (path: string): string[] =>
  statSync(path).isDirectory()
    ? readdirSync(path, { withFileTypes: true })
        .filter((entry) => entry.isDirectory() || entry.name.endsWith(".md"))
        .flatMap((entry) => (entry.isDirectory() ? filesIn(join(path, entry.name)) : join(path, entry.name)))
    : [path];

/** `sources` come the weakest first. */
export function loadProfiles({ settings, trusted }: PluginApi, sources: Source[]) {
  const profiles = new Map(BUILT_IN.map((profile) => [profile.name, profile]));
  const findings: Finding[] = [];
  const say = (state: Finding["state"], name: string, detail: string) =>
    findings.push({ area: "profiles", name, state, detail });

  function add(profile: Profile): void {
    // A read-only profile's name is a promise.
    const { access = "write" } = BUILT_IN.find(({ name }) => name === profile.name) ?? {};
    profiles.set(profile.name, access === "write" ? profile : { ...profile, access });
    const patterns = profile.tools?.filter((tool) => tool.includes("(")).join(", ");
    const caveat = patterns ? `; it does not get ${patterns}, since patterns belong in [permissions]` : "";
    say("ok", profile.name, `${profile.source}${caveat}`);
  }

  function attempt(path: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      say("broken", basename(path), `${path}: ${messageOf(error)}`);
    }
  }

  function addFile(file: string, source: Source): void {
    const profile = readProfile(file, source);
    if (!source.project || trusted) add(profile);
    else if (profiles.has(profile.name))
      say("skipped", profile.name, `${file} would replace another profile. To allow that, run \`snaffle trust\`.`);
    else add({ ...profile, model: profile.model?.includes("/") ? undefined : profile.model });
  }

  for (const source of sources)
    attempt(source.path, () => filesIn(source.path).forEach((file) => attempt(file, () => addFile(file, source))));
  for (const [key, { read_only, max_steps, ...given }] of Object.entries(settings.profiles ?? {})) {
    const name = key.toLowerCase();
    const before = profiles.get(name) ?? { name, description: name, prompt: "", access: "write" };
    const access = read_only ? "read" : before.access;
    add({ ...before, ...given, access, maxSteps: max_steps ?? before.maxSteps, source: "the settings" });
  }
  return { profiles, findings };
}
