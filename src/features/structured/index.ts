import type { Plugin } from "../../plugin/plugin.ts";

export const structured: Plugin = { name: "structured", setup() {} };
