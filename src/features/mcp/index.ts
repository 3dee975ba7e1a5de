import type { Plugin } from "../../plugin/plugin.ts";

export const mcp: Plugin = { name: "mcp", setup() {} };
