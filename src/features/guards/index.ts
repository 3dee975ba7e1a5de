// Guards against a model that spins. Each only appends to the conversation, so the cache holds.
import type { Plugin } from "../../plugin/plugin.ts";
import { guardReading } from "./reading.ts";
import { guardRepeats } from "./repeats.ts";
import { guardReplies } from "./replies.ts";

export const guards: Plugin = {
  name: "guards",
  setup(api) {
    guardRepeats(api);
    guardReading(api);
    guardReplies(api);
  },
};
