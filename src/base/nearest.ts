import { distance } from "fastest-levenshtein";

/** The candidate that `word` is most likely a slip for, if any is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const wanted = word.toLowerCase();
  const [best] = [...candidates]
    .map((candidate) => ({ candidate, edits: distance(wanted, candidate.toLowerCase()) }))
    .filter(({ candidate, edits }) => edits <= Math.max(2, wanted.length / 3) || candidate.startsWith(wanted))
    .sort((a, b) => a.edits - b.edits);
  return best?.candidate;
}

/** " Did you mean x?", or nothing. */
export function didYouMean(word: string, candidates: Iterable<string | { name: string }>, prefix = ""): string {
  const names = [...candidates].map((each) => (typeof each === "string" ? each : each.name));
  const found = nearest(word, names);
  return found ? ` Did you mean ${prefix}${found}?` : "";
}
