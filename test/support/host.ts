// A host in the test's own process, for tests that bring their own plugins or run many sessions.
import { onTestFinished } from "vitest";
import { openSession } from "../../src/client/session.ts";
import { createHost } from "../../src/host/host.ts";
import { prompt } from "../../src/features/prompt/index.ts";
import { providers } from "../../src/providers/index.ts";

export async function openInProcess(project, model, plugins, params = {}) {
  const host = createHost({ env: { ...project.env, ...model.env }, plugins: [providers, prompt, ...plugins] });
  onTestFinished(() => host.close());
  const session = await openSession(host.connect(), {
    workspace: project.workspace,
    settings: { sandbox: { enabled: false } },
    ...params,
  });
  const events = [];
  await session.watch(0, ({ event }) => event && events.push(event));
  return { ...session, events, close: host.close };
}

/** A plugin with one tool, which takes any arguments. */
export const toolPlugin = (name, run, effects = () => []) => ({
  name,
  setup: (api) => void api.tool({ name, description: name, input: { type: "object", properties: {} }, effects, run }),
});
