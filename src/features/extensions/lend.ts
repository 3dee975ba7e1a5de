// Keeps a user's module from spoiling the session that it runs in.
import { messageOf, UserError } from "../../base/errors.ts";
import { isTable, type Table } from "../../config/layers.ts";
import type { Hooks, PluginApi } from "../../plugin/plugin.ts";
import type { Disposer } from "../../plugin/services.ts";

/** Gives `work`'s result, or `recover`'s where it throws. What is synchronous stays so. */
function caught<Value>(work: () => Value, recover: (error: unknown) => unknown): Value {
  try {
    const value = work();
    return (value instanceof Promise ? value.catch(recover) : value) as Value;
  } catch (error) {
    return recover(error) as Value;
  }
}

/** The interface as one plugin gets it: with its state set apart, its faults caught, and all that it registers noted. */
export function lend(api: PluginApi, name: string, report: (error: unknown) => void) {
  const disposers: Disposer[] = [];
  const closers: Hooks["onClose"][] = [];
  const noted = (dispose: Disposer) => (disposers.push(dispose), dispose);

  function guarded(event: keyof Hooks, hook: (...args: unknown[]) => unknown) {
    if (event === "aroundTool")
      return async (call: unknown, next: () => Promise<unknown>, turn: unknown) => {
        let running: Promise<unknown> | undefined;
        const once = () => (running ??= next());
        // A fault of the tool itself comes out of `once` again, and is not the plugin's.
        const result = await caught(
          () => hook(call, once, turn),
          (error) => once().then((own) => (report(error), own)),
        );
        return isTable(result) && "content" in result ? result : once();
      };
    return (...args: unknown[]) =>
      caught(
        () => hook(...args),
        (error) => {
          if (event === "onInput" && (error as { refuse?: boolean })?.refuse) throw new UserError(messageOf(error));
          report(error);
          // It may have been a guard.
          if (event === "authorize") return { decision: "ask", reason: `The plugin ${name} failed to check it.` };
        },
      );
  }

  const own: Partial<PluginApi> = {
    tool(tool) {
      // A provider would refuse every request that held such a tool.
      if (!/^[\w-]{1,64}$/.test(tool.name ?? "") || (tool.input as Table)?.type !== "object" || !tool.effects)
        throw new UserError(`Its tool ${tool.name} needs a plain name, an input of type "object", and effects.`);
      return noted(api.tool({ ...tool, offeredTo: (model) => caught(() => tool.offeredTo?.(model) ?? true, report) }));
    },
    command: (command) => noted(api.command(command)),
    provider: (provider) => noted(api.provider(provider)),
    context: (source) => noted(api.context({ name: source.name, text: () => caught(() => source.text(), report) })),
    on(event, hook) {
      const safe = guarded(event, hook as () => unknown) as typeof hook;
      if (event === "onClose") closers.push(safe as Hooks["onClose"]);
      return noted(api.on(event, safe));
    },
    state(initial, step) {
      const folded = api.session.fold(initial, (state, event) => {
        if (event.type === "plugin.recorded" && event.plugin === `plugins.${name}`)
          caught(() => step(state, event.data as Parameters<typeof step>[1], event), report);
      });
      noted(folded.dispose);
      const record = (data: unknown) =>
        void api.session.append({ type: "plugin.recorded", plugin: `plugins.${name}`, data });
      return Object.assign(folded, { record });
    },
  };
  async function unload(): Promise<void> {
    for (const close of closers.splice(0)) await close();
    for (const dispose of disposers.splice(0)) dispose();
  }
  return { lent: Object.assign(Object.create(api) as PluginApi, own), unload };
}
