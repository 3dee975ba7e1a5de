import type { Plugin } from "../plugin/plugin.ts";

export const providers: Plugin = { name: "providers", setup() {} };
