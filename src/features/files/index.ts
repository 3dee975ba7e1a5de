import type { Plugin } from "../../plugin/plugin.ts";

export const files: Plugin = { name: "files", setup() {} };
