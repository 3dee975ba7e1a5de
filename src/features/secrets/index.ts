import type { Plugin } from "../../plugin/plugin.ts";

export const secrets: Plugin = { name: "secrets", setup() {} };
