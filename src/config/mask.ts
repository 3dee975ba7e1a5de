// Replaces known secrets in text.
import { escapeRegExp } from "../base/text.ts";

/** What people type where a server wants a key but does not check it. */
const FILLER =
  /^(sk|no|not|non|key|api|token|secret|needed|required|used|none|null|empty|dummy|fake|test|example|placeholder|local|lm|studio|ollama|your|my|here|change|me|x+|0+|123\d*)$/;

/** Masking a short value or a plain word would garble ordinary text, and tell the model the value by where it stood. */
export const isMaskable = (value: string): boolean =>
  value.length >= 8 &&
  !/^([a-z]{8,12}|[A-Z]{8,12})$/.test(value) &&
  !value.split(/[-_ ]/).every((word) => FILLER.test(word.toLowerCase()));

/** A value as it stands, inside JSON and inside a URL, and each line of a long one, since tools number the lines. */
function spellings(value: string): string[] {
  const lines = value.split(/\r?\n/).map((line) => line.trim());
  const parts = lines.filter((line) => line.length >= 24 && !line.startsWith("-----"));
  return [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed()), ...parts];
}

export function createMasks() {
  const labels = new Map<string, string>();
  const withheld = new Set<string>();
  /** The longest first, so that one secret inside another leaves nothing over. */
  let needles: string[] = [];
  let pattern: RegExp | undefined;

  const anyNeedle = () => (pattern ??= new RegExp(needles.map(escapeRegExp).join("|"), "g"));

  /** `forCommands`: it is masked in text, but is not snaffle's to keep from the user's programs. */
  function learn(name: string, given: string, forCommands = false): void {
    const value = given.trim();
    if (withheld.has(value) || !isMaskable(value)) return;
    if (!forCommands) for (const needle of spellings(value)) withheld.add(needle);
    if (labels.has(value)) return;
    for (const needle of spellings(value)) if (!labels.has(needle)) labels.set(needle, `[secret:${name}]`);
    needles = [...labels.keys()].sort((a, b) => b.length - a.length);
    pattern = undefined;
  }

  const holdsSecret = (text: string) => needles.some((needle) => text.includes(needle));
  const mask = (text: string) => (holdsSecret(text) ? text.replace(anyNeedle(), (found) => labels.get(found)!) : text);

  /** The first place, from `from` on, where the rest of the text is the start of a secret. */
  function firstDoubt(text: string, from: number): number {
    let first = text.length;
    for (const needle of needles) {
      let at = text.indexOf(needle[0]!, Math.max(from, text.length - needle.length + 1));
      while (at >= 0 && at < first && !needle.startsWith(text.slice(at))) at = text.indexOf(needle[0]!, at + 1);
      if (at >= 0 && at < first) first = at;
    }
    return first;
  }

  /** How much of the text masks the same whatever follows. */
  function settledLength(text: string): number {
    let settled = firstDoubt(text, 0);
    if (settled === text.length || !holdsSecret(text)) return settled;
    for (const { index, 0: found } of text.matchAll(anyNeedle())) {
      if (index >= settled) break;
      if (index + found.length > settled) settled = firstDoubt(text, index + found.length);
    }
    return settled;
  }

  function masker(): (piece?: string) => string {
    let held = "";
    return (piece) => {
      const text = held + (piece ?? "");
      const settled = piece === undefined ? text.length : settledLength(text);
      held = text.slice(settled);
      return mask(text.slice(0, settled));
    };
  }

  function maskIn(text: string): string | undefined {
    if (!text.includes("[secret:")) return undefined;
    const found = [...labels.values()].filter((label) => text.includes(label));
    return found.sort((a, b) => text.indexOf(a) - text.indexOf(b))[0];
  }

  const isWithheld = (text: string) => [...withheld].some((needle) => text.includes(needle));

  return { learn, isWithheld, mask, masker, maskIn };
}
