import type { Plugin } from "../../plugin/plugin.ts";

export const lean: Plugin = { name: "lean", setup() {} };
