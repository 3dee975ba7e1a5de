// /plugins, /reload, and what doctor says of plugins.
import { UserError } from "../../base/errors.ts";
import { loadStandingConfig } from "../../config/load.ts";
import type { CommandOutput, Finding, PluginApi } from "../../plugin/plugin.ts";
import { disablePlugin, enablePlugin, listPlugins, pluginsView } from "./shelf.ts";

const changedSince = (name: string) =>
  `It has changed since you enabled it. To use the change: /plugins enable ${name}`;

export async function runPlugins(api: PluginApi, argument: string, signal: AbortSignal): Promise<CommandOutput> {
  const [action, name, extra] = argument.trim().split(/\s+/);
  if (!action || action === "list") return pluginsView(await listPlugins(api.places));
  if (!name || extra || (action !== "enable" && action !== "disable"))
    throw new UserError("Write /plugins, /plugins enable NAME or /plugins disable NAME.");
  if (action === "disable") return disablePlugin(api.places, name).finally(api.reloadSettings);
  const enabled = await enablePlugin(api.places, name, async (view) => {
    const choices = [
      { id: "no", label: "Leave it as it is" },
      { id: "yes", label: "Enable it" },
    ];
    return (
      (await api.ask({ kind: "choice", title: `Enable ${name}? It will:`, view, choices }, signal))?.choice === "yes"
    );
  });
  if (enabled) await api.reloadSettings();
  return enabled ? `${name} is on.` : "Nothing has changed.";
}

export async function reload(api: PluginApi): Promise<string> {
  await api.reloadSettings();
  const changed = (await listPlugins(api.places)).filter((plugin) => plugin.changed);
  const warnings = api.trusted && api.found.faults.length === 0 ? [] : (await loadStandingConfig(api)).warnings;
  return ["Reloaded.", ...warnings, ...changed.map(({ name }) => `${name}: ${changedSince(name)}`)].join("\n");
}

export const findings = async ({ places }: PluginApi): Promise<Finding[]> =>
  (await listPlugins(places)).map(({ name, enabled, changed, holds, fault }) => ({
    area: "plugins",
    name,
    state: fault ? "broken" : enabled && !changed ? "ok" : "skipped",
    detail:
      fault ??
      (changed ? changedSince(name) : enabled ? holds : `It is off. To turn it on: snaffle plugins enable ${name}`),
  }));
