import type { Plugin } from "../../plugin/plugin.ts";

export const extensions: Plugin = { name: "extensions", setup() {} };
