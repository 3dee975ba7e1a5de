import type { Plugin } from "../../plugin/plugin.ts";

export const memory: Plugin = { name: "memory", setup() {} };
