import type { Plugin } from "../../plugin/plugin.ts";

export const retry: Plugin = { name: "retry", setup() {} };
