import type { Subcommand } from "./cli.ts";

/** Each subcommand's code loads only when it is run. */
export const SUBCOMMANDS: Record<string, { summary: string; load(): Promise<{ default: Subcommand }> }> = {
  setup: { summary: "Choose a provider and a model", load: () => import("./commands/setup.ts") },
  models: { summary: "List the models that a provider offers", load: () => import("./commands/models.ts") },
  config: { summary: "Show or change settings", load: () => import("./commands/config.ts") },
  secret: { summary: "Store keys and tokens", load: () => import("./commands/secret.ts") },
  trust: {
    summary: "Let this folder's own settings run things and loosen rules",
    load: () => import("./commands/trust.ts"),
  },
  explain: { summary: "Say what the gate would decide about a command", load: () => import("./commands/explain.ts") },
  sessions: { summary: "List, search, export or remove sessions", load: () => import("./commands/sessions.ts") },
  usage: { summary: "Show tokens, cost and cache hits", load: () => import("./commands/usage.ts") },
  diff: { summary: "Show what the agent's last turn changed", load: () => import("./commands/diff.ts") },
  undo: {
    summary: "Take back the agent's last turn, keeping your own edits",
    load: () => import("./commands/undo.ts"),
  },
  redo: { summary: "Take back an undo", load: () => import("./commands/redo.ts") },
  daemon: { summary: "Start, stop or inspect the daemon", load: () => import("./commands/daemon.ts") },
  ping: { summary: "Check that the daemon answers", load: () => import("./commands/ping.ts") },
  token: { summary: "Print the daemon's token", load: () => import("./commands/token.ts") },
  rpc: { summary: "Serve the protocol on standard input and output", load: () => import("./commands/rpc.ts") },
  doctor: {
    summary: "Say what was found, what is wrong, and how to mend it",
    load: () => import("./commands/doctor.ts"),
  },
  skills: { summary: "Add, list or remove skills", load: () => import("./commands/skills.ts") },
  mcp: { summary: "Add, list or remove MCP servers", load: () => import("./commands/mcp.ts") },
  lsp: { summary: "Add, list or remove language servers", load: () => import("./commands/lsp.ts") },
  plugins: { summary: "Add, list, enable or remove plugins", load: () => import("./commands/plugins.ts") },
  attach: { summary: "Open the terminal UI on a session in the daemon", load: () => import("./commands/attach.ts") },
  trace: { summary: "Show each step of a session, or its exact requests", load: () => import("./commands/trace.ts") },
  acp: { summary: "Serve an editor over the Agent Client Protocol", load: () => import("./commands/acp.ts") },
  demo: { summary: "Watch a scripted tour, with no key and no network", load: () => import("./commands/demo.ts") },
  web: { summary: "Open the web UI", load: () => import("./commands/web.ts") },
  agents: { summary: "List, make, run or inspect folder agents", load: () => import("./commands/agents.ts") },
  schedules: {
    summary: "List, run, pause or remove schedules and reminders",
    load: () => import("./commands/schedules.ts"),
  },
  chat: { summary: "Connect Telegram, Discord or Twitch", load: () => import("./commands/chat.ts") },
  service: { summary: "Run the daemon at login, with systemd or launchd", load: () => import("./commands/service.ts") },
  batch: { summary: "Run a file of tasks, on one machine or many", load: () => import("./commands/batch.ts") },
  worker: { summary: "Take batch tasks from PostgreSQL", load: () => import("./commands/worker.ts") },
};
