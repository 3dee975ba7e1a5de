import type { Plugin } from "../../plugin/plugin.ts";

export const usage: Plugin = { name: "usage", setup() {} };
