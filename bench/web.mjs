// The web UI: the size of its first load, opening a long session, and frames while a long reply streams into that.
//   node bench/web.mjs [--messages 10000]
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { bash, edit, read, scriptedModel } from "../dist/testing.js";
import { withBrowser } from "../scripts/web-stage.mjs";
import { median, range, scratch, text } from "./scratch.mjs";

const { values } = parseArgs({ options: { messages: { type: "string", default: "10000" } } });
const SECTION = `## A heading\n\nSome **strong** words, \`code\` and a [link](https://example.com), which go on for a line or so.\n\n- One item\n- Another\n\n\`\`\`ts\n${text(640)}\n\`\`\`\n\n| A | B |\n|-|-|\n| 1 | 2 |\n\n`;
const LAST_WORDS = "That is all.";
const place = scratch();

/** One real turn, repeated in its log until that holds enough messages. */
async function longSession() {
  place.put("work/a.ts", `const first = 1;\n${text(1000)}`);
  const steps = [read("a.ts"), edit("a.ts", "first = 1", "first = 2"), bash("head -5 a.ts"), SECTION + LAST_WORDS];
  const { session_id: id, session_path: path } = await place.play(steps);
  const events = readFileSync(path, "utf8").trimEnd().split("\n").map(JSON.parse);
  const turn = events.filter(({ type }) => /^(input|turn|message|model|tool)\./.test(type));
  const messages = turn.filter(({ type }) => /^(message.added|model.responded|tool.finished)$/.test(type)).length;
  for (const copy of range(Math.ceil(values.messages / messages) - 1))
    events.push(...JSON.parse(JSON.stringify(turn).replace(/("(?:id|callId|inputId)":")/g, `$1c${copy}`)));
  writeFileSync(path, events.map((event, index) => `${JSON.stringify({ ...event, seq: index + 1 })}\n`).join(""));
  return { id, megabytes: statSync(path).size / 2 ** 20 };
}

/** In the page: settles with the time just after the first frame that shows the words. */
const shown = (words) =>
  new Promise(function look(resolve) {
    const isThere = () => document.querySelector(".entries")?.textContent.includes(words);
    requestAnimationFrame(() => (isThere() ? setTimeout(() => resolve(performance.now())) : look(resolve)));
  });

const { id, megabytes } = await longSession();
const reply = SECTION.repeat(40);
const model = await scriptedModel([{ text: reply, paceMs: 4 }], { forgetful: true });
place.env.SNAFFLE_CONTEXT_WINDOW = "100000000";

await withBrowser(place, model, async ({ signIn }) => {
  const [opens, reloads] = [[], []];
  let page, scriptBytes;
  for (const _ of range(5)) {
    await page?.close();
    page = await signIn();
    scriptBytes = await page.evaluate(() =>
      performance
        .getEntriesByType("resource")
        .reduce((sum, each) => sum + (each.name.endsWith(".js") ? each.encodedBodySize : 0), 0),
    );
    const startedAt = await page.evaluate((hash) => ((location.hash = hash), performance.now()), `/s/${id}`);
    opens.push((await page.evaluate(shown, LAST_WORDS)) - startedAt);
    await page.reload({ waitUntil: "commit" });
    reloads.push(await page.evaluate(shown, LAST_WORDS));
  }

  await page.getByLabel("Message").fill("Go on.");
  await page.getByRole("button", { name: /^Model:/ }).waitFor();
  await page.evaluate(() => {
    globalThis.frames_ = [];
    requestAnimationFrame(function note() {
      globalThis.frames_.push(performance.now());
      requestAnimationFrame(note);
    });
  });
  await page.keyboard.press("Enter");
  await page.waitForFunction(
    () => document.querySelector(".entries > :last-child.ending")?.previousSibling.textContent.length > 20_000,
    null,
    { polling: 500 },
  );
  const times = await page.evaluate(() => globalThis.frames_);
  const gaps = times.slice(1).map((time, index) => time - times[index]);

  const spread = (all) => `median ${median(all).toFixed(0)} ms, longest ${Math.max(...all).toFixed(0)} ms`;
  console.log(`First load: ${(scriptBytes / 1024).toFixed(1)} KB of gzipped script, styles included`);
  console.log(`A session of ${values.messages} messages (${megabytes.toFixed(1)} MB), 5 times`);
  console.log(`  opened from Home: ${spread(opens)}`);
  console.log(`  with a load of the page: ${spread(reloads)}`);
  console.log(
    `  between ${gaps.length} frames, as ${Math.round(reply.length / 1024)} KB of Markdown streams in: ${spread(gaps)}`,
  );
});
