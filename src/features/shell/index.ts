import type { Plugin } from "../../plugin/plugin.ts";

export const shell: Plugin = { name: "shell", setup() {} };
