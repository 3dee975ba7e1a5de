import type { Model } from "./model.ts";
import type { Settings } from "./settings.ts";

const SMALL_WINDOW = 32_768;

/** Whether the model gets the help that small ones need. */
export const isLean = ({ lean }: Settings, { facts }: Model): boolean => lean ?? facts.window <= SMALL_WINDOW;
