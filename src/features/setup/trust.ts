import { UserError } from "../../base/errors.ts";
import { loadStandingConfig } from "../../config/load.ts";
import { grantTrust, revokeTrust, wantsView } from "../../config/trust.ts";
import type { CommandOutput, PluginApi } from "../../plugin/plugin.ts";

/** Asks where the folder wants something that it does not have, and says what came of it. */
export async function askForTrust(api: PluginApi, signal?: AbortSignal): Promise<string | undefined> {
  const { request, pending } = await loadStandingConfig(api);
  if (pending.length === 0) return undefined;
  const answer = await api.ask(
    {
      kind: "choice",
      title:
        pending.length < request.wants.length
          ? `Trust ${api.places.workspace} with more? It now also wants to:`
          : `Trust ${api.places.workspace}? Its files want to:`,
      view: wantsView(pending),
      choices: [
        { id: "no", label: "Go on without that", detail: "its instructions and deny rules still hold" },
        { id: "yes", label: "Trust it", detail: "you are asked again if it wants more" },
      ],
    },
    signal,
  );
  if (answer?.choice !== "yes") return "Going on without what this folder wants. /trust asks again.";
  await grantTrust(api.places, request);
  await api.reloadSettings();
  return "This folder is trusted. /trust revoke takes that back.";
}

export async function runTrust(api: PluginApi, argument: string, signal: AbortSignal): Promise<CommandOutput> {
  if (argument.replace(/^--/, "") === "revoke") {
    await revokeTrust(api.places);
    await api.reloadSettings();
    return api.trusted ? "--trust still holds until this session ends." : "This folder is not trusted.";
  }
  if (argument) throw new UserError("Write /trust, or /trust revoke.");
  const outcome = await askForTrust(api, signal);
  if (outcome) return outcome;
  const { wants } = (await loadStandingConfig(api)).request;
  if (wants.length === 0) return "This folder's files ask for nothing that needs trust.";
  return [{ type: "text", text: "This folder is trusted. It may:" }, wantsView(wants)];
}
