import fc from "fast-check";
import { expect, test } from "vitest";
import { plain, split } from "../../src/servers/chat/markup.ts";
import * as discord from "../../src/servers/chat/platforms/discord.ts";
import * as telegram from "../../src/servers/chat/platforms/telegram.ts";
import * as twitch from "../../src/servers/chat/platforms/twitch.ts";
import { faultOf, pingsOf } from "./stand-ins/telegram.ts";

const PIECES = [
  "word",
  " ",
  " ",
  "\n",
  "\n\n",
  "**",
  "*",
  "_",
  "`",
  "\n```js\n",
  "\n```\n",
  "\n> ",
  "\n- ",
  "\n# ",
  "~~",
  "😀",
  " @name",
  "<b>",
  "&",
  "\\",
  "[a `b`](https://example.com/x)",
  "[me](tg://user?id=1)",
  "x".repeat(70),
];
const markdown = fc.array(fc.constantFrom(...PIECES), { maxLength: 50, size: "max" }).map((pieces) => pieces.join(""));
const whole = (text) => split(text, Infinity, () => 0);
const ink = (parts) => parts.map(plain).join("").replace(/\s/g, "");

const WRITERS = { telegram: (part) => telegram.write(part).text, discord: discord.write, twitch: twitch.write };
const FAULTS = {
  telegram: (part) => faultOf(telegram.write(part)) ?? pingsOf(telegram.write(part))[0],
  discord: (part) => discord.write(part).split("```").length % 2 === 0,
  twitch: (part) => /[\r\n]|(?<!\w)@\w/.exec(twitch.write(part)),
};

test.each(Object.keys(WRITERS))("parts for %s keep the limit, and lose nothing", (name) => {
  const write = WRITERS[name];
  fc.assert(
    fc.property(markdown, fc.integer({ min: 100, max: 300 }), (text, limit) => {
      const parts = split(text, limit, (part) => write(part).length);
      expect(ink(parts)).toBe(ink(whole(text)));
      for (const part of parts) {
        expect(write(part).length).toBeLessThanOrEqual(limit);
        expect(write(part).isWellFormed() && write(part).trim()).toBeTruthy();
        expect(FAULTS[name](part)).toBeFalsy();
      }
    }),
    { seed: 9, numRuns: 200 },
  );
});

test.each([
  ["# A **bold** title", "**A bold title**"],
  ["snake_case_name and 2 * 3", "snake\\_case\\_name and 2 \\* 3"],
  ["~5 or ~6", "\\~5 or \\~6"],
  ["- [x] done\n- open\n  1. inner", "☑ done\n• open\n  1. inner"],
  ["a < b && `c & <d>`", "a \\< b && `c & <d>`"],
  [
    "see https://example.com/a_b_c, [this](https://example.com) and [that](src/a.ts)",
    "see https://example.com/a_b_c, [this](<https://example.com>) and that (src/a.ts)",
  ],
  ["````\n```\n````", "```\n`\u200b`\u200b`\n```"],
  ["| a | b |\n|-|-|\n| 1 | 2 |", "```\n| a | b |\n|-|-|\n| 1 | 2 |\n```"],
])("%j on Discord", (text, written) => expect(whole(text).map(discord.write)).toEqual([written]));

test("on Twitch, a command's lines stay apart", () =>
  expect(whole("```sh\nls # list\ntouch x\n```").map(twitch.write)).toEqual(["ls # list ⏎ touch x"]));

test("an endless reply is cut short, and says so", () => {
  const parts = split("word ".repeat(1_000_000), 500, (part) => plain(part).length);
  expect(parts).toHaveLength(41);
  expect(plain(parts.at(-1))).toContain("too long for chat");
});

test.each(["*a ", "> "])("%j without end, which the parser cannot finish, goes as plain text", (mark) => {
  const text = mark.repeat(30_000);
  expect(ink(split(text, 4096, (part) => plain(part).length))).toBe(text.replaceAll(" ", ""));
});
