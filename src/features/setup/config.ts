import { UserError } from "../../base/errors.ts";
import { loadConfig } from "../../config/load.ts";
import {
  getSetting,
  listSettings,
  setSetting,
  settingLines,
  settingsView,
  unsetSetting,
  withLive,
} from "../../config/manage.ts";
import type { CommandOutput, PluginApi } from "../../plugin/plugin.ts";

/** The words of `snaffle config` work too. */
export async function runConfig(api: PluginApi, argument: string): Promise<CommandOutput> {
  const [, action, key = "", text = ""] = /^(?:(list|get|set|unset)(?:\s+|$))?(\S+)?\s*(.*)$/s.exec(argument.trim())!;
  const { places, env } = api;
  const standing = async () =>
    withLive(await loadConfig({ places, env, trust: api.trusted, overrides: {} }), api.settings);
  const shown = async () => {
    const value = getSetting(await standing(), key);
    return value === undefined ? `${key} is not set.` : settingLines(key, value);
  };
  if (action === "list" || (!action && !key)) return settingsView(listSettings(await standing()), places);
  if (!key || (action && (action === "set") !== (text !== "")))
    throw new UserError("Write /config, /config KEY, /config KEY VALUE or /config unset KEY.");
  if (action !== "unset" && !text) return shown();

  // No shell has taken the quotes off.
  const value = text.replace(/^(["'])((?:(?!\1).)*)\1$/s, "$2");
  const saved = await (text ? setSetting(places, "user", key, value) : unsetSetting(places, "user", key));
  await api.reloadSettings();
  return `${saved}\nIn this session: ${await shown()}`;
}
