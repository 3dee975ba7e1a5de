import { callTool } from "../engine/calls.ts";
import { asNotice } from "../engine/epoch.ts";
import { byName, isHidden, register } from "../engine/registry.ts";
import { request } from "../engine/request.ts";
import type { PluginApi } from "../plugin/plugin.ts";
import { toParts } from "../protocol/parts.ts";
import type { Agent } from "./agent.ts";

/** What one plugin sees of a session. */
export function pluginApi(plugin: string, agent: Agent): PluginApi {
  const { engine, services } = agent;
  const { session, registry } = engine;
  const own: Omit<PluginApi, keyof typeof services> = {
    tool: (tool) => register(registry.tools, tool),
    command: (command) => register(registry.commands, command),
    context: (source) => register(registry.contexts, source),
    provider: (provider) => register(registry.providers, provider),
    on: (name, hook) => register(registry.hooks[name], hook),
    state(initial, step) {
      const folded = session.fold(initial, (state, event) => {
        if (event.type === "plugin.recorded" && event.plugin === plugin)
          step(state, event.data as Parameters<typeof step>[1], event);
      });
      return Object.assign(folded, {
        record: (data: unknown) => void session.append({ type: "plugin.recorded", plugin, data }),
      });
    },
    tell(content, { keep } = {}) {
      session.append({
        type: "message.added",
        source: plugin,
        parts: toParts(typeof content === "string" ? asNotice(content) : content),
        keep,
      });
    },
    note(text, { level = "info", view } = {}) {
      session.append({ type: "note.shown", source: plugin, level, text, view });
    },
    send: (text) => agent.send({ source: plugin, text }),
    keepAwake: agent.use,
    configure: agent.configure,
    reloadSettings: agent.reloadSettings,
    spawnSession: agent.children.spawn,
    callTool: (...given) => callTool(engine, ...given),
    diagnose: async () => (await Promise.all(registry.hooks.diagnose.map(async (hook) => hook()))).flat(),
    tools: () => [...byName(registry.tools).values()],
    isHidden: (tool) => isHidden(registry, tool),
    providers: () => [...byName(registry.providers).values()],
    model: agent.model,
    askModel: async (prompt, { model, ...options }) =>
      request(engine, model ?? (await agent.model()), prompt, {
        thinking: engine.thinking(),
        ...options,
        aside: plugin,
      }),
  };
  // Inherited rather than copied, because `settings` and `trusted` change.
  return Object.assign(Object.create(services) as typeof services, own);
}
