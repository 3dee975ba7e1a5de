import type { Plugin } from "../../plugin/plugin.ts";

export const delegate: Plugin = { name: "delegate", setup() {} };
