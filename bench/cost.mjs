// What receipts save: seeded synthetic runs, billed at Claude Sonnet's prices with receipts on and off.
// The scripted model never misses what was collapsed, so this says nothing about task success.
import { parseArgs } from "node:util";
import { bash, read } from "../dist/testing.js";
import { range, scratch, text } from "./scratch.mjs";

const { values } = parseArgs({
  options: { seed: { type: "string", default: "1" }, steps: { type: "string", default: "25,50,100,200,400" } },
});
const { put, play } = scratch();

let state = Number(values.seed) * 7919;
const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
/** As many sizes between 100 and 1,000 as between 1,000 and 10,000: most results are small, and most bytes are in the large ones. */
const size = (least, most) => Math.round(least * (most / least) ** random());

let files = 0;
function anyCall() {
  const name = `${++files}.txt`;
  put(`work/${name}`, text(size(60, 16_000)));
  return random() < 0.4 ? read(name) : bash(`sort ${name} # ${"x".repeat(size(10, 1500))}`);
}
const anyStep = () => ({
  text: random() < 0.4 ? text(size(40, 500)) : "",
  calls: range(random() < 0.75 ? 1 : size(2, 4)).map(anyCall),
});

const rows = {};
for (const count of values.steps.split(",")) {
  const steps = range(count).map(anyStep);
  const dollars = [];
  for (const receipts of [false, true]) {
    put(".snaffle/config.toml", `[compaction]\nreceipts = ${receipts}\n`);
    dollars.push((await play(steps)).total_cost_usd);
  }
  const [off, on, share] = [...dollars, dollars[1] / dollars[0]].map((amount) => Number(amount.toFixed(2)));
  rows[`${count} steps`] = { "receipts off, $": off, "receipts on, $": on, "on / off": share };
}
console.table(rows);
