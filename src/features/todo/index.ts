import type { Plugin } from "../../plugin/plugin.ts";

export const todo: Plugin = { name: "todo", setup() {} };
