import type { Plugin } from "../../plugin/plugin.ts";

export const processes: Plugin = { name: "processes", setup() {} };
