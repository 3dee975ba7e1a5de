import type { Plugin } from "../../plugin/plugin.ts";

export const controls: Plugin = { name: "controls", setup() {} };
