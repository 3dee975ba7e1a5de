import type { Plugin } from "../../plugin/plugin.ts";

export const skills: Plugin = { name: "skills", setup() {} };
