import type { Plugin } from "../../plugin/plugin.ts";

export const profiles: Plugin = { name: "profiles", setup() {} };
