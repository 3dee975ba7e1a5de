import type { Plugin } from "../../plugin/plugin.ts";

export const hooks: Plugin = { name: "hooks", setup() {} };
