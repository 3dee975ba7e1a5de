// Whether a long run stays flat in step time and memory, and how quickly its log resumes. Linux only.
import { readFileSync, statSync } from "node:fs";
import { parseArgs } from "node:util";
import { bash, read } from "../dist/testing.js";
import { median, range, scratch, text } from "./scratch.mjs";

const { values } = parseArgs({
  options: { steps: { type: "string", default: "5000" }, bytes: { type: "string", default: "19000" } },
});
const FILES = 100;
const STRETCH = Math.ceil(values.steps / 10);
const { put, play } = scratch();
for (const index of range(FILES)) put(`work/${index}.txt`, `file ${index}\n${text(Number(values.bytes))}`);

const rows = {};
let gaps = [];
let previous;
const step = (index) => (request, child) => {
  if (previous) gaps.push(request.at - previous.answeredAt);
  previous = request;
  if ((index + 1) % STRETCH === 0) {
    const kilobytes = /^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1];
    rows[`to step ${index + 1}`] = {
      "median step, ms": Number(median(gaps).toFixed(2)),
      "mean step, ms": Number((gaps.reduce((sum, gap) => sum + gap) / gaps.length).toFixed(2)),
      "memory, MB": Math.round(kilobytes / 1024),
      "prompt, tokens": Math.round(request.text.length / 4),
    };
    gaps = [];
  }
  const name = `${index % FILES}.txt`;
  return { text: `Step ${index} looks at ${name}.`, calls: [index % 4 === 0 ? bash(`sort ${name}`) : read(name)] };
};

const { session_path } = await play(range(values.steps).map(step));
const resumes = [];
for (const _ of range(3)) resumes.push((await play([], ["--continue"])).msToLastRequest);

console.log(`Node ${process.version}`);
console.table(rows);
const megabytes = Math.round(statSync(session_path).size / 1e6);
console.log(`The ${megabytes} MB log resumes, up to its first request, in ${Math.round(median(resumes))} ms.`);
