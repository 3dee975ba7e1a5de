import type { Plugin } from "../../plugin/plugin.ts";

export const lsp: Plugin = { name: "lsp", setup() {} };
