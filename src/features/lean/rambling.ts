// A small model can go round in a circle, or copy a long result back, until its output limit.
import type { Watcher } from "../../plugin/plugin.ts";

const LOOK_EVERY = 50;
const LONGEST_ECHO = 200;
/** A circle counts once it has gone on for this many characters, and this many more laps. */
const CIRCLING = { length: 1000, laps: 3 };
const PROBE = 200;

export const LOOKS_LIKE_RESULT = /^\s*<(tool_response|notice)>/;

/** The text without its last laps, if it ends in a circle. */
export function withoutCircling(text: string): string | undefined {
  const from = text.length - PROBE;
  const before = from > 0 ? text.lastIndexOf(text.slice(from), from - 1) : -1;
  if (before < 0) return;
  const lap = from - before;
  const length = lap * Math.max(CIRCLING.laps, Math.ceil(CIRCLING.length / lap));
  const earlier = text.slice(0, -lap);
  return earlier.length >= length && earlier.endsWith(text.slice(-length)) ? text.slice(0, -length) : undefined;
}

export function watchForRambling(): Watcher {
  let lookedAt = 0;
  return (written) => {
    if (Math.abs(written.length - lookedAt) < LOOK_EVERY) return;
    lookedAt = written.length;
    const isEcho = written.length > LONGEST_ECHO && LOOKS_LIKE_RESULT.test(written);
    return isEcho ? written.slice(0, LONGEST_ECHO) : withoutCircling(written);
  };
}
