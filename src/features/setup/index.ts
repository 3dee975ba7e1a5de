import type { Plugin } from "../../plugin/plugin.ts";

export const setup: Plugin = { name: "setup", setup() {} };
