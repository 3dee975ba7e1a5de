// Holds a session to its profile, and to those of the sessions above it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pluginPaths } from "../../config/found.ts";
import type { Finding, Plugin, PluginApi } from "../../plugin/plugin.ts";
import { claudeHome, projectTop } from "../../plugin/scopes.ts";
import type { Effect } from "../../plugin/tool.ts";
import { ProtocolError } from "../../protocol/errors.ts";
import { textOf } from "../../protocol/parts.ts";
import type { Source } from "./custom.ts";
import { BUILT_IN, hasTool, type Profile } from "./profile.ts";
import { objection, outputFolders } from "./rights.ts";

interface Known {
  profiles: Map<string, Profile>;
  findings: Finding[];
}

/** An answer to a question has neither a heading that says so nor numbered steps. */
const LOOKS_LIKE_PLAN = /^[^\w\n]*(plan\b|(step )?2[.):])|^#.*\bplan\b/im;
const EDITING_TOOLS = ["write", "edit", "apply_patch"];

/** By session, for its sub-agents. */
const lineages = new WeakMap<object, { known(): Known; chain(): Profile[] }>();

async function discover(api: PluginApi): Promise<Known> {
  const { places, settings, found } = api;
  const { userHome, skipsUserFiles } = places;
  const projects = [...new Set([projectTop(places), places.workspace])].filter((folder) => folder !== userHome);
  const candidates: Source[] = [
    ...found.plugins.flatMap((plugin) => pluginPaths(plugin, "agents").map((path) => ({ path, plugin }))),
    ...(skipsUserFiles ? [] : [{ path: join(claudeHome(places, api.env), "agents") }]),
    ...projects.map((folder) => ({ path: join(folder, ".claude/agents"), project: projects[0] })),
  ];
  const sources = settings.bare ? [] : candidates.filter(({ path }) => existsSync(path));
  if (sources.length > 0 || settings.profiles) return (await import("./custom.ts")).loadProfiles(api, sources);
  return { profiles: new Map(BUILT_IN.map((profile) => [profile.name, profile])), findings: [] };
}

/** A name without a provider is of the session's own. Claude's aliases mean nothing to other providers. */
async function modelFor(api: PluginApi, { model }: Profile): Promise<string | undefined> {
  if (!model || model.includes("/")) return model;
  const provider = (await api.model().catch(() => undefined))?.name.split("/")[0];
  const foreign = provider !== "anthropic" && /^(sonnet|opus|haiku|fable|claude-.*)$/.test(model);
  return provider && !foreign ? `${provider}/${model}` : undefined;
}

export const profiles: Plugin = {
  name: "profiles",
  async setup(api) {
    const above = api.parent && lineages.get(api.parent.api.session);
    let known = above?.known() ?? (await discover(api));
    /** A profile whose file goes away holds until another is chosen. */
    let held = BUILT_IN[0]!;
    let output: string[] | undefined;
    const own = () => (held = known.profiles.get(api.settings.profile.toLowerCase()) ?? held);
    const chain = () => [own(), ...(above?.chain() ?? [])];
    lineages.set(api.session, { known: () => known, chain });

    api.on("onSettings", async () => void (known = await discover(api)));
    api.on("diagnose", () => known.findings);
    api.on("onChoices", async (choices) => {
      if (choices.profile === undefined) return;
      const profile = known.profiles.get(choices.profile.toLowerCase());
      if (!profile) throw await unknown(choices.profile, known);
      choices.profile = profile.name;
      choices.model ??= await modelFor(api, profile);
    });

    api.context({ name: "profile instructions", text: () => own().prompt });
    api.context({
      name: "list of agents",
      text() {
        const custom = [...known.profiles.values()].filter(({ source }) => source);
        if (custom.length === 0 || !api.tools().some((tool) => tool.name === "delegate" && !api.isHidden(tool))) return;
        return `More agents for delegate:\n${custom.map(({ name, description }) => `- ${name}: ${description}`).join("\n")}`;
      },
    });

    const isReadOnly = () => chain().some(({ access }) => access !== "write");
    api.on("readOnly", () => {
      if (chain().some(({ access }) => access === "read")) return [];
      return isReadOnly() ? (output ??= outputFolders(api.places.workspace)) : undefined;
    });
    api.on("authorize", (call) => objection(api, chain(), call));
    api.on("hideTool", (tool) => {
      const { name } = tool;
      if (chain().some((profile) => !hasTool(profile, name))) return true;
      if (!isReadOnly()) return false;
      // An MCP tool's effects do not depend on its arguments.
      if (name.startsWith("mcp__"))
        return (tool.effects({}) as Effect[]).some((each) => each.kind === "external" && !each.readOnly);
      // The user's own session keeps its editing tools when it turns read-only, so that its cache holds.
      return above !== undefined && EDITING_TOOLS.includes(name);
    });
    api.on("beforeStep", ({ report }) => {
      const { name, maxSteps = Infinity } = own();
      if (report.steps >= maxSteps)
        return { outcome: "limit", reason: `The ${name} profile allows ${maxSteps} steps.` };
    });
    api.on("beforeTurnEnd", async (reply, turn) => {
      if (api.attended && own().name === "plan" && LOOKS_LIKE_PLAN.test(textOf(reply.parts)))
        return (await import("./plan.ts")).askAboutPlan(api, turn);
    });

    async function choose(wanted: string, signal: AbortSignal): Promise<string | undefined> {
      const choices = [...known.profiles.values()].map(({ name, description }) => ({
        id: name,
        label: name,
        detail: description,
      }));
      const question = { kind: "choice", title: "Choose a profile", choices, selected: own().name } as const;
      const profile = wanted.trim() || (await api.ask(question, signal))?.choice;
      if (profile) await api.configure({ profile });
      return `Profile: ${own().name}. ${own().description.replace(/\.$/, "")}.`;
    }
    api.command({ name: "agent", description: "Choose the profile", argument: "[PROFILE]", run: choose });
    api.command({
      name: "plan",
      description: "Look and propose, changing nothing",
      run: (_, signal) => choose("plan", signal),
    });
  },
};

async function unknown(name: string, { profiles, findings }: Known): Promise<Error> {
  const { didYouMean } = await import("../../base/nearest.ts");
  const broken = findings.find((finding) => finding.state === "broken" && finding.name === `${name}.md`);
  const hint = broken ? ` ${broken.detail}` : didYouMean(name, profiles.keys());
  return new ProtocolError(
    "invalidParams",
    `There is no profile "${name}".${hint} The profiles are ${[...profiles.keys()].join(", ")}.`,
  );
}
