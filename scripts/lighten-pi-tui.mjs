// As pi-tui loads, it starts ICU and compiles a dozen patterns of Unicode properties, among them the list of every emoji.
// That takes longer than all the rest of snaffle's start, so the bundle makes each on first use, which for most text is never.
const LAZILY = `
function lazily(make) {
  let made;
  const member = (key) => ((made ??= make())[key]?.bind ? made[key].bind(made) : made[key]);
  return new Proxy({}, { get: (known, key) => (known[key] ??= member(key)) });
}`;

const WHOLE_MODULES = [/^import \* as (\w+) from ("node:\w+");$/gm, "const $1 = process.getBuiltinModule($2);"];
/** Only macOS needs it, to find a native helper. */
const OWN_REQUIRE = [
  /^(const \w+ = )(createRequire\(import\.meta\.url\));$/m,
  "$1Object.assign((id) => $2(id), { resolve: (id) => $2.resolve(id) });",
];

const CHANGES = {
  "utils.js": [
    [
      /\/\^\\p\{RGI_Emoji\}\$\/v/,
      String.raw`/^(?:\p{Emoji_Presentation}(?!\uFE0E)|\p{Emoji}[\uFE0F\p{Emoji_Modifier}])/u`,
    ],
    [/^((?:export )?const \w+ = )(new Intl\..*|new RegExp.*|\/.*\\p\{.*);$/gm, "$1lazily(() => $2);"],
    // The letters and symbols that never join their neighbours need no pattern.
    ["let width = singleUnitWidths.get(code);", "if (isStandaloneGraphemeUnit(code)) return eastAsianWidth(code);\n$&"],
  ],
  // snaffle states the terminal's abilities itself, so tmux is never asked for them, and it shows no pictures.
  "terminal-image.js": [[/^import .* from "node:(child_process|os)";$/gm, ""]],
  // The global of that name loads only when it is used.
  "tui.js": [['import { performance } from "node:perf_hooks";', ""]],
  // The bundle would copy each member of these modules.
  "terminal.js": [WHOLE_MODULES],
  "native-platform.js": [WHOLE_MODULES, OWN_REQUIRE],
  "native-module-path.js": [OWN_REQUIRE],
  "components/editor.js": [
    // These serve the editor's own completion, which snaffle does not use.
    [/^(const \w+ = )(new RegExp.*|`\$\{autocomplete.*);$/gm, "$1undefined;"],
    [/^( {4}autocomplete\w+Pattern = ).*$/gm, "$1{ test: () => false };"],
  ],
};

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
      code: `${(CHANGES[id.split("pi-tui/dist/")[1]] ?? []).reduce(change, code)}\n${LAZILY}`,
      moduleSideEffects: false,
    }),
  },
};
