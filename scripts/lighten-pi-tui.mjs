// As pi-tui loads, it starts ICU (16 ms) and compiles the list of every emoji (25 ms, and 20 more at first use).
// That is longer than the rest of snaffle's start, so the bundle puts off the first and tests for emoji by property.
const CHANGES = [
  [
    /new Intl\.Segmenter\(undefined, \{ granularity: "\w+" \}\)/g,
    "{ segment(text) { return (this.made ??= $&).segment(text); } }",
  ],
  [
    /\/\^\\p\{RGI_Emoji\}\$\/v/g,
    String.raw`/^(?:\p{Emoji_Presentation}(?!\uFE0E)|\p{Emoji}[\uFE0F\p{Emoji_Modifier}])/u`,
  ],
];

function change(code, [pattern, replacement]) {
  const changed = code.replace(pattern, replacement);
  if (changed === code) throw new Error(`pi-tui no longer holds ${pattern}. Bring lighten-pi-tui.mjs up to date.`);
  return changed;
}

/** A rolldown plugin. */
export const lightenPiTui = {
  name: "lighten-pi-tui",
  transform: {
    filter: { id: /pi-tui\/dist\// },
    handler: (code, id) => ({
      code: id.endsWith("/utils.js") ? CHANGES.reduce(change, code) : code,
      moduleSideEffects: false,
    }),
  },
};
