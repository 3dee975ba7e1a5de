// Each parser of ours, with the pieces of its language. Commands and patches are only ever read.
import { editSource, readSource } from "../../src/agents/definition/source.ts";
import { hunksBetween } from "../../src/base/diff.ts";
import { toMs } from "../../src/base/duration.ts";
import { listOf, parseFrontmatter } from "../../src/base/frontmatter.ts";
import { parseJsonc } from "../../src/base/jsonc.ts";
import { lex } from "../../src/base/markdown.ts";
import { createScreen } from "../../src/base/screen.ts";
import { inert, oneLine } from "../../src/base/text.ts";
import { problemsWith } from "../../src/base/validate.ts";
import { editToml } from "../../src/config/toml-edit.ts";
import { parseToml } from "../../src/config/toml.ts";
import { terrainFor } from "../../src/engine/gate/paths.ts";
import { partsOf } from "../../src/engine/gate/programs/index.ts";
import { activate } from "../../src/engine/gate/rules/match.ts";
import { parseRule } from "../../src/engine/gate/rules/syntax.ts";
import { withWrittenCalls } from "../../src/engine/written/index.ts";
import { parsePatch } from "../../src/features/files/change/patch-format.ts";
import { splitHunks } from "../../src/features/undo/revert/hunks.ts";
import { duration } from "../../src/plugin/sections/fields.ts";
import { thinkTags } from "../../src/providers/chat/think-tags.ts";
import { plain, split } from "../../src/servers/chat/markup.ts";
import { parseEvents } from "../../src/session/events.ts";
import { rowsOf } from "../../src/ui/shared/diff.ts";
import { piecesOf } from "../../src/ui/terminal/draw/pieces.ts";

const places = { workspace: "/nowhere/work", userHome: "/nowhere/me", home: "/nowhere/me/.snaffle" };
const terrain = terrainFor(places, {}, { accessTo: () => "read" }, [], "/nowhere/blobs");
const prompt = { system: "", messages: [], tools: [{ name: "read" }] };

/** Every language has these. The others are written with a space between them. */
const COMMON = ["a", "1", " ", "\n", "\t", "\r\n", "\\", '"', "'", "😀"];
const pieces = (written, ...more) => [...COMMON, ...written.split(" "), ...more];
const inChunks = (text) => text.match(/[^]{1,16}/g) ?? [];

const MARKDOWN = pieces(
  "* ** _ ~~ ` ``` [ ] ( ) ![ < > <a <!-- | |-|\n # & @ www. [a]: = -",
  "> ",
  "- ",
  "1. ",
  "\n\n",
);
const YAML = pieces("[ ] { } ( , # | > & * --- a:", "- ", "a: ", "\n  ");
const TOML = pieces('[ ] { } , . # = """ [a]\n a=1\n a= #\n');

/** `around` gives text the frame without which the parser would not look at it. */
export const PARSERS = {
  "front matter": {
    pieces: YAML,
    around: (text) => `---\na: ${text}\n---\n`,
    parse: (text) => Object.values(parseFrontmatter(text).fields).map(listOf),
  },
  "AGENT.md": {
    pieces: YAML,
    around: (text) => `---\na: ${text}\n---\n`,
    parse: (text) => readSource(editSource(text, { name: "a" })),
  },
  TOML: {
    pieces: TOML,
    around: (text) => `${text}\n[z]\n`,
    parse: (text) => parseToml(text, "a.toml") && editToml(text, ["model"], "a"),
  },
  "JSON with comments": { pieces: pieces('[ ] { } , : // /* */ {"a":'), parse: (text) => parseJsonc(text, "a.json") },
  patches: {
    pieces: pieces("+ - @@ @@\n , ***", "@@ -1", "\n*** Add File: a\n", "\n*** Update File: a\n", "*** Move to: "),
    around: (text) => `*** Begin Patch\n*** Update File: a\n${text}\n*** End Patch`,
    parse: parsePatch,
  },
  rules: {
    pieces: pieces("* ** / ? [ ] { } , ( ) . ~ ! : {a,b} *a"),
    around: (text) => `Read(${text})`,
    parse: (rule) =>
      activate(parseRule({ rule, decision: "deny", source: "test", saved: false }), terrain).applies({
        kind: "read",
        path: `${places.workspace}/src/aaaaaaaaaaaaaaaaaaaa.ts`,
      }),
  },
  commands: {
    pieces: pieces(
      "; | && $( ( ) ` ${a:- { } , {a,b} $a a=$a$a; <<a\n < > * / ../ # $(( [[ -a",
      "env ",
      "eval ",
      "git ",
    ),
    around: (text) => `cat ${text}`,
    parse: (text) => partsOf(text, places.workspace, terrain),
  },
  durations: {
    pieces: pieces(". s ms h 1m 1.5"),
    parse: (text) => problemsWith(duration(""), text).length > 0 || toMs(text),
  },
  "think tags": {
    pieces: pieces("<think> </think> < </ <th"),
    parse: (text) => [...inChunks(text), undefined].map(thinkTags(() => {})),
  },
  "written calls": {
    pieces: pieces('<tool_call> </tool_call> <function=read> <parameter=a> { } [ ] ( ) , : ; < ``` {"name": read( a='),
    parse: (text) => withWrittenCalls([{ type: "text", text }], prompt, {}),
  },
  screen: {
    pieces: pieces("\r \b \0 \x01 \x1b \x1b[ \x1b] \x1b[G \x07 ; m \ufffd"),
    parse(text) {
      const screen = createScreen();
      return (text.match(/[^]{1,4096}/g) ?? []).map((chunk) => screen(Buffer.from(chunk))).join("") + screen();
    },
  },
  "shown text": { pieces: pieces("\x1b \x1b[ \x1b] \x07 ;"), parse: (text) => oneLine(inert(text)) },
  hunks: {
    pieces: pieces("+ - @@ a\n b\n", "@@ -1 +1 @@\n"),
    parse: (text) => splitHunks(hunksBetween(text, text.replaceAll("a", "b"))).map(rowsOf),
  },
  Markdown: { pieces: MARKDOWN, parse: lex },
  "Markdown in pieces": { pieces: MARKDOWN, parse: piecesOf },
  "chat messages": { pieces: MARKDOWN, parse: (text) => split(text, 2000, (part) => plain(part).length) },
  logs: {
    pieces: pieces('{ } [ ] , null {"seq":1}\n {"seq":1, "type":"session.created"'),
    parse: (text) => [...parseEvents(text.split("\n"), "a.jsonl")],
  },
};
