import type { Plugin } from "../../plugin/plugin.ts";

export const search: Plugin = { name: "search", setup() {} };
