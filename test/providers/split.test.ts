import { createServer } from "node:http";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { thinkTags } from "../../src/providers/chat/think-tags.ts";
import { streamAnswer } from "../../src/providers/transport.ts";
import { loadWire } from "../../src/providers/wire.ts";
import { anthropic } from "../../src/testing/wires/anthropic.ts";
import { chat } from "../../src/testing/wires/chat.ts";
import { gemini } from "../../src/testing/wires/gemini.ts";
import { responses } from "../../src/testing/wires/responses.ts";
import { listening } from "./servers.ts";

const words = fc.string({ unit: fc.constantFrom(...'ab é🥐語\n\r\\":', "data: ", "\u2028"), maxLength: 40 });
const cuts = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { maxLength: 25 });
const split = (whole, fractions) =>
  [0, ...fractions.map((each) => Math.floor(each * whole.length)).sort((a, b) => a - b)].map((from, index, all) =>
    whole.slice(from, all[index + 1]),
  );

test.for([anthropic, chat, responses, gemini])("any split of a $name stream parses the same", async (scripted) => {
  let pieces;
  const server = createServer({ noDelay: true }, async (_, response) => {
    for (const piece of pieces) {
      response.write(piece);
      await setImmediate();
    }
    response.end();
  });
  const url = new URL(`http://127.0.0.1:${await listening(server)}`);
  const wire = await loadWire(scripted.name);
  const usage = { input: 7, cacheRead: 900, cacheWrite: 0, output: 31 };

  await fc.assert(
    fc.asyncProperty(
      words,
      words,
      fc.array(words, { maxLength: 3 }),
      cuts,
      fc.constantFrom("\n", "\r\n"),
      async (text, thinking, values, at, newline) => {
        const calls = values.map((value, index) => ({
          id: `call_${index}`,
          name: "read",
          args: JSON.stringify({ value }),
        }));
        const events = scripted.encode({ serial: 1, text, thinking, signature: "c2ln", calls, cutOff: false, usage });
        pieces = split(Buffer.from(events.join(": still here\n\n").replaceAll("\n", newline)), at);
        const shown = { text: "", thinking: "", call: "" };
        const reader = wire.reader((delta) => (shown[delta.type] += delta.text ?? "+"));
        const answer = await streamAnswer({ url, headers: {}, network: { env: {} }, silenceMs: 30_000 }, reader);

        const of = (type) => answer.parts.filter((part) => part.type === type);
        const said = (type) =>
          of(type)
            .map((part) => part.text)
            .join("");
        expect({ text: said("text"), thinking: said("thinking"), call: "+".repeat(calls.length) }).toEqual(shown);
        expect(shown).toMatchObject({ text, thinking });
        expect(of("call")).toMatchObject(calls);
        expect(answer).toMatchObject({ usage, stop: "end" });
      },
    ),
    { numRuns: 60 },
  );
});

test("any split of text with think tags parses the same", () => {
  const text = fc.string({ unit: fc.constantFrom("<think>", "</think>", "<", "</th", " ", "\n", "x"), maxLength: 10 });
  fc.assert(
    fc.property(text, cuts, (whole, at) => {
      const said = { text: "", thinking: "" };
      const take = thinkTags((type, piece) => (said[type] += piece));
      split(whole, at).forEach((piece) => take(piece));
      take();
      const [, thinking = "", rest = whole] = /^\s*<think>(.*?)(?:<\/think>\s*(.*)|$())/s.exec(whole) ?? [];
      expect(said).toEqual({ thinking, text: /^\s*<think>/.test(whole) && rest === whole ? "" : rest });
    }),
    { numRuns: 1000 },
  );
});
