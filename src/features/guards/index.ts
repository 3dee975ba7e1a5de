import type { Plugin } from "../../plugin/plugin.ts";

export const guards: Plugin = { name: "guards", setup() {} };
