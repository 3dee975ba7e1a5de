// Code as coloured pieces. Each language loads when it is first met.
import type { LanguageFn } from "highlight.js";
import { once } from "../../base/once.ts";

/** A language's name, then what else fences and file names call it. */
const LANGUAGES: [string, () => Promise<{ default: LanguageFn }>][] = [
  ["bash sh zsh shell console", () => import("highlight.js/lib/languages/bash")],
  ["c h", () => import("highlight.js/lib/languages/c")],
  ["cpp cc cxx hpp c++", () => import("highlight.js/lib/languages/cpp")],
  ["csharp cs", () => import("highlight.js/lib/languages/csharp")],
  ["css", () => import("highlight.js/lib/languages/css")],
  ["diff patch", () => import("highlight.js/lib/languages/diff")],
  ["dockerfile docker", () => import("highlight.js/lib/languages/dockerfile")],
  ["elixir ex exs", () => import("highlight.js/lib/languages/elixir")],
  ["go golang", () => import("highlight.js/lib/languages/go")],
  ["haskell hs", () => import("highlight.js/lib/languages/haskell")],
  ["ini toml", () => import("highlight.js/lib/languages/ini")],
  ["java", () => import("highlight.js/lib/languages/java")],
  ["javascript js jsx mjs cjs", () => import("highlight.js/lib/languages/javascript")],
  ["json jsonc jsonl", () => import("highlight.js/lib/languages/json")],
  ["kotlin kt kts", () => import("highlight.js/lib/languages/kotlin")],
  ["lua", () => import("highlight.js/lib/languages/lua")],
  ["makefile make mk", () => import("highlight.js/lib/languages/makefile")],
  ["markdown md", () => import("highlight.js/lib/languages/markdown")],
  ["php", () => import("highlight.js/lib/languages/php")],
  ["python py", () => import("highlight.js/lib/languages/python")],
  ["ruby rb", () => import("highlight.js/lib/languages/ruby")],
  ["rust rs", () => import("highlight.js/lib/languages/rust")],
  ["scala", () => import("highlight.js/lib/languages/scala")],
  ["scss", () => import("highlight.js/lib/languages/scss")],
  ["sql", () => import("highlight.js/lib/languages/sql")],
  ["swift", () => import("highlight.js/lib/languages/swift")],
  ["typescript ts tsx mts cts", () => import("highlight.js/lib/languages/typescript")],
  ["xml html svg vue", () => import("highlight.js/lib/languages/xml")],
  ["yaml yml", () => import("highlight.js/lib/languages/yaml")],
];

const SCOPES = {
  keyword: "keyword selector-tag name section meta",
  string: "string regexp",
  number: "number literal symbol bullet",
  name: "title attr attribute selector-class selector-id",
  type: "type built_in variable",
  comment: "comment quote",
  success: "addition",
  error: "deletion",
};
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };
/** Longer code is minified or generated, and some grammars take quadratic time over it. */
export const LONGEST_CODE = 6000;

/** A line break is a piece of its own, and has no colour. */
export interface Coloured {
  text: string;
  colour?: keyof typeof SCOPES;
}
export type Highlighter = (code: string) => Coloured[];

const colours = new Map(
  Object.entries(SCOPES).flatMap(([colour, scopes]) =>
    scopes.split(" ").map((scope) => [scope, colour as Coloured["colour"]]),
  ),
);

function piecesIn(html: string): Coloured[] {
  const pieces: Coloured[] = [];
  const open: Coloured["colour"][] = [];
  for (const [, scope, text] of html.matchAll(/<span class="(?:hljs-)?([^" ]*)[^>]*>|<\/span>|([^<\n]+|\n)/g)) {
    if (text === "\n") pieces.push({ text });
    else if (text)
      pieces.push({ text: text.replace(/&[#\w]+;/g, (each) => ENTITIES[each] ?? each), colour: open.at(-1) });
    else if (scope === undefined) open.pop();
    else open.push(colours.get(scope) ?? (scope === "subst" ? undefined : open.at(-1)));
  }
  return pieces;
}

const loaders = new Map(
  LANGUAGES.flatMap(([names, load]) => {
    const [language = ""] = names.split(" ");
    const loader = once(async (): Promise<Highlighter> => {
      const { default: hljs } = await import("highlight.js/lib/core");
      hljs.registerLanguage(language, (await load()).default);
      return (code) => piecesIn(hljs.highlight(code, { language, ignoreIllegals: true }).value);
    });
    return names.split(" ").map((name) => [name, loader]);
  }),
);

/** `language` is a fence's word or a file's name. */
export const loaderFor = (language: string) => loaders.get(language.toLowerCase().split(/[./]/).at(-1)!);
