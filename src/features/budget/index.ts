import type { Plugin } from "../../plugin/plugin.ts";

export const budget: Plugin = { name: "budget", setup() {} };
