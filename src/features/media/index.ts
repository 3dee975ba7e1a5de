import type { Plugin } from "../../plugin/plugin.ts";

export const media: Plugin = { name: "media", setup() {} };
