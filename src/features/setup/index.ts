// Setting snaffle up from inside a session: the provider, the settings and the folder's trust.
import type { Plugin } from "../../plugin/plugin.ts";

export const setup: Plugin = {
  name: "setup",
  setup(api) {
    let trustAsked = false;

    api.command({
      name: "setup",
      description: "Choose a provider, its key and a model",
      needsIdle: true,
      run: async (_, signal) => (await import("./wizard.ts")).runWizard(api, signal, { keepKey: false }),
    });
    api.command({
      name: "provider",
      description: "Switch to another provider, with the key that it has",
      argument: "[NAME]",
      needsIdle: true,
      run: async (name, signal) =>
        (await import("./wizard.ts")).runWizard(api, signal, { keepKey: true, name: name.trim() }),
    });
    api.command({
      name: "config",
      description: "Show or change settings",
      argument: "[KEY | KEY VALUE | unset KEY]",
      run: async (argument) => (await import("./config.ts")).runConfig(api, argument),
    });
    api.command({
      name: "trust",
      description: "Decide on what this folder's files ask for",
      argument: "[revoke]",
      async run(argument, signal) {
        trustAsked = true;
        return (await import("./trust.ts")).runTrust(api, argument.trim(), signal);
      },
    });

    // For fronts that do not run /trust as they start.
    api.on("onInput", async () => {
      if (trustAsked || !api.attended || api.trusted) return;
      trustAsked = true;
      await (await import("./trust.ts")).askForTrust(api);
    });
  },
};
