// The built-in model, `local`. Nothing of it loads until it is chosen.
import type { Provider } from "../../plugin/model.ts";
import type { PluginApi } from "../../plugin/plugin.ts";

export const BUILT_IN = "local";
/** Stands for the model that suits this machine. */
const DEFAULT = "default";

export const builtInProvider = (api: PluginApi): Provider => ({
  name: BUILT_IN,
  about: { title: "Built-in model", summary: "needs no key; downloads an open model and runs it here" },
  configured: () => false,
  pick: (name) => (name === BUILT_IN ? DEFAULT : undefined),
  list: async () => (await import("./choice.ts")).listModels(api),
  open: async (id) => (await import("./model.ts")).openBuiltIn(api, id === DEFAULT ? undefined : id),
});
