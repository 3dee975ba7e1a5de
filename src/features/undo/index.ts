import type { Plugin } from "../../plugin/plugin.ts";

export const undo: Plugin = { name: "undo", setup() {} };
