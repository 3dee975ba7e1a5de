import type { Plugin } from "../../plugin/plugin.ts";

export const web: Plugin = { name: "web", setup() {} };
