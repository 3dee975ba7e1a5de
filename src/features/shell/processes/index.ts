// Managed processes: the `process` tool and its commands. The rest loads when one of them is used.
import * as T from "../../../base/json-schema.ts";
import { once } from "../../../base/once.ts";
import { Choice } from "../../../base/schema.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import type { Table } from "./table.ts";

const ProcessInput = T.Object({
  action: Choice(["start", "wait", "send", "logs", "stop", "list"]),
  command: T.Optional(T.String()),
  id: T.Optional(T.String()),
  input: T.Optional(T.String()),
  port: T.Optional(T.Integer()),
  text: T.Optional(T.String()),
  timeout: T.Optional(T.Number()),
  pty: T.Optional(T.Boolean()),
  cwd: T.Optional(T.String()),
  unsandboxed: T.Optional(T.Boolean()),
});
export type ProcessArgs = T.Static<typeof ProcessInput>;

const COMMANDS = {
  procs: { description: "List the agent's processes and their ports" },
  logs: { description: "Show a process's output", argument: "[id]" },
  stop: { description: "Stop a process and all that it started", argument: "[id|all]" },
  kill: { description: "End any process of yours, after a question", argument: "PID" },
};

export function setupProcesses(api: PluginApi, folderOf: (cwd?: string) => string): () => Promise<Table> {
  // A record with a command says that a process has started; one without, that it has ended.
  const known = api.state(
    () => ({ started: 0, running: new Map<string, string>() }),
    (state, { id, command }: { id: string; command?: string }) => {
      if (command === undefined) return void state.running.delete(id);
      state.running.set(id, command);
      state.started = Number(id.slice(1));
    },
  );
  let loaded: Table | undefined;
  const table = once(async () => (loaded = (await import("./table.ts")).createTable(api, known)));
  const tool = () => import("./tool.ts");

  api.on("beforeStep", () => {
    const gone = [...known.current.running].filter(([id]) => !loaded?.has(id));
    if (gone.length === 0) return;
    const names = gone.map(([id, command]) => `${id} (${command})`).join(", ");
    api.tell(`These processes ended when the session was closed: ${names}. Start again what you still need.`);
    for (const [id] of gone) known.record({ id });
  });
  if (api.settings.bare) return table;

  api.tool({
    name: "process",
    description:
      "Run servers, watchers and REPLs in the background. start, send (a line) and wait return once port listens or text is printed; a bare wait, on exit.",
    input: ProcessInput,
    target: ({ action, id, command, input }) => [action, id, command, input].filter(Boolean).join(" "),
    effects: async (args) => (await tool()).effectsOf(api, await table(), { ...args, cwd: folderOf(args.cwd) }),
    preview: ({ action, command, input }) => ({
      type: "terminal",
      command: (action === "send" ? input : command) ?? "",
    }),
    run: async (args, context) => (await tool()).act(api, await table(), { ...args, cwd: folderOf(args.cwd) }, context),
  });
  for (const name of ["procs", "logs", "stop", "kill"] as const)
    api.command({
      name,
      ...COMMANDS[name],
      run: async (argument, signal) =>
        (await import("./commands.ts")).COMMANDS[name]({
          api,
          table: await table(),
          argument: argument.trim(),
          signal,
        }),
    });
  return table;
}
