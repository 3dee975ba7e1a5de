import type { Plugin } from "../../plugin/plugin.ts";

export const verify: Plugin = { name: "verify", setup() {} };
