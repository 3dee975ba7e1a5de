// Colours for code. Each language loads when it is first met.
import type { LanguageFn } from "highlight.js";
import { type Colour, colourless, paint } from "../theme.ts";
import { lazy } from "./lazy.ts";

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

const SCOPES: Partial<Record<Colour, string>> = {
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
const LONGEST_CODE = 6000;

const colours = new Map(
  Object.entries(SCOPES).flatMap(([colour, scopes]) => scopes.split(" ").map((scope) => [scope, colour as Colour])),
);

const highlighters = new Map(
  LANGUAGES.flatMap(([names, load]) => {
    const [language = ""] = names.split(" ");
    const highlighter = lazy(async () => {
      const { default: hljs } = await import("highlight.js/lib/core");
      hljs.registerLanguage(language, (await load()).default);
      return (code: string) => hljs.highlight(code, { language, ignoreIllegals: true }).value;
    });
    return names.split(" ").map((name) => [name, highlighter]);
  }),
);

/** `language` is a fence's word or a file's name. No colour runs on from one line to the next. */
export function highlight(code: string, language = ""): string {
  const highlighter = highlighters.get(language.toLowerCase().split(/[./]/).at(-1)!);
  if (!highlighter || colourless || code.length > LONGEST_CODE) return code;
  const open: (Colour | undefined)[] = [];
  return highlighter()(code).replace(
    /<span class="(?:hljs-)?([^" ]*)[^>]*>|<\/span>|([^<\n]+)/g,
    (_, scope?: string, text?: string) => {
      if (text === undefined) {
        if (scope === undefined) open.pop();
        else open.push(colours.get(scope) ?? (scope === "subst" ? undefined : open.at(-1)));
        return "";
      }
      const plain = text.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity);
      const colour = open.at(-1);
      return colour ? paint(colour, plain) : plain;
    },
  );
}
