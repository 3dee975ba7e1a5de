import type { Plugin } from "../../plugin/plugin.ts";

export const code: Plugin = { name: "code", setup() {} };
