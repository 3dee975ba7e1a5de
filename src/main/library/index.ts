// `snaffle`, the library. Importing it does nothing but define these.
export { type Agent, type AgentOptions, createAgent, runAgent, type RunOptions, type RunResult } from "./agent.ts";
export { defineTool } from "./tool.ts";
export { definePlugin } from "../../plugin/plugin.ts";
export { UserError } from "../../base/errors.ts";
export { ModelError } from "../../plugin/model.ts";

export type * from "../../plugin/model.ts";
export type * from "../../plugin/plugin.ts";
export type * from "../../plugin/services.ts";
export type { Settings, SettingsLayer } from "../../plugin/settings.ts";
export type { Call, Effect, Tool, ToolContext, ToolResult } from "../../plugin/tool.ts";
export type * from "./protocol.ts";
