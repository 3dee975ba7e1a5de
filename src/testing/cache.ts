// A prompt cache that never expires, with tokens counted at four bytes each.
import { createHash } from "node:crypto";
import type { Usage } from "../protocol/content.ts";
import type { Block } from "./types.ts";

const SMALLEST_ENTRY = 1024;
const LOOK_BACK_BLOCKS = 20;

export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / 4);

export interface Prefix {
  /** Stands for every block up to and including this one, but for thinking, which services leave out of old turns. */
  hash: string;
  tokens: number;
  mark: boolean;
}

export function prefixesOf(blocks: Block[]): Prefix[] {
  let hash = "";
  let tokens = 0;
  return blocks.map(({ role, kind, id, text, mark = false }) => {
    if (kind !== "thinking")
      hash = createHash("sha1").update(`${hash} ${role} ${kind} ${id} `).update(text).digest("base64");
    tokens += kind === "media" ? 1500 : tokensIn(text) + 3;
    return { hash, tokens, mark };
  });
}

/** With `byMarks`, as Anthropic's: it stores at breakpoints, and each looks a little way back. Otherwise it stores every prefix. */
export function createCache() {
  const stored = new Set<string>();
  return (model: string, prefixes: Prefix[], byMarks: boolean): Omit<Usage, "output"> => {
    const isEntry = ({ tokens, mark }: Prefix) => tokens >= SMALLEST_ENTRY && (mark || !byMarks);
    const inReach = (index: number) => prefixes.slice(index, index + LOOK_BACK_BLOCKS + 1).some(isEntry);
    const cacheRead = prefixes.findLast(({ hash }, index) => stored.has(model + hash) && inReach(index))?.tokens ?? 0;
    const entries = prefixes.filter(isEntry);
    for (const { hash } of entries) stored.add(model + hash);
    const cacheWrite = byMarks ? (entries.at(-1)?.tokens ?? 0) - cacheRead : 0;
    return { input: (prefixes.at(-1)?.tokens ?? 0) - cacheRead - cacheWrite, cacheRead, cacheWrite };
  };
}
