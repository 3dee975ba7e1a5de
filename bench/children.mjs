// What running sub-agents at once costs in time and memory, against running one. Linux only.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { bash, call, read } from "../dist/testing.js";
import { median, range, scratch, text } from "./scratch.mjs";

const { values } = parseArgs({
  options: {
    children: { type: "string", default: "32" },
    runs: { type: "string", default: "3" },
    shell: { type: "boolean" },
  },
});
const [CHILDREN, STEPS, WAIT_MS] = [Number(values.children), 10, 200];
const { put, play } = scratch();
put(".snaffle/config.toml", `[delegate]\nmax_parallel = ${CHILDREN}\nmax_children = ${CHILDREN}\n`);
for (const step of range(STEPS)) put(`work/${step}.txt`, text(4000));

/** The peak resident memory of a process, plus that of each of its living descendants. */
function megabytes(pid) {
  try {
    const own = /^VmHWM:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024;
    const below = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    return below.reduce((sum, each) => sum + megabytes(each), own);
  } catch {
    return 0;
  }
}

async function measure(children) {
  const tasks = range(children).map((index) => ({ agent: "worker", brief: `Part ${index}.` }));
  const figures = { ms: 0, mb: 0 };
  let sampler;
  let startedAt;
  function first(_, { pid }) {
    sampler = setInterval(() => (figures.mb = Math.max(figures.mb, megabytes(pid))), 250);
    startedAt = performance.now();
    return call("delegate", { tasks });
  }
  function ofChild({ blocks }) {
    const step = blocks.filter(({ kind }) => kind === "result").length;
    const calls = step === STEPS - 1 ? [] : [values.shell ? bash(`cat ${step}.txt`) : read(`${step}.txt`)];
    return { text: `Step ${step}.`, calls, delayMs: WAIT_MS };
  }
  function last({ at, blocks }) {
    figures.ms = at - startedAt;
    figures.completed = blocks.at(-1).text.match(/: completed/g)?.length;
    return "Done.";
  }
  await play([first, ...range(children * STEPS).map(() => ofChild), last]).finally(() => clearInterval(sampler));
  if (figures.completed !== children) throw new Error(`Only ${figures.completed} of ${children} children completed.`);
  return figures;
}

async function medianOf(children) {
  const runs = [];
  for (const _ of range(values.runs)) runs.push(await measure(children));
  return { ms: Math.round(median(runs.map(({ ms }) => ms))), mb: Math.round(median(runs.map(({ mb }) => mb))) };
}

await measure(1);
const [one, many] = [await medianOf(1), await medianOf(CHILDREN)];
console.log(
  `Node ${process.version}, ${STEPS} replies of ${WAIT_MS} ms each, ${values.shell ? "shell" : "read"} steps`,
);
console.table({ "1 child": one, [`${CHILDREN} children`]: many });
const added = (many.mb - one.mb) / (CHILDREN - 1);
console.log(
  `${(many.ms / one.ms).toFixed(2)} times one child's time, and ${added.toFixed(2)} MB for each further child.`,
);
