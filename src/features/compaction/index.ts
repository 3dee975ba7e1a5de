import type { Plugin } from "../../plugin/plugin.ts";

export const compaction: Plugin = { name: "compaction", setup() {} };
