// Each tool's time from the model's reply to the next request, in a repository of --files N and on a 50 MB file.
import { once } from "node:events";
import { createServer } from "node:http";
import { parseArgs } from "node:util";
import { bash, call, edit, read, write } from "../dist/testing.js";
import { median, printTimes, range, scratch, text } from "./scratch.mjs";

const { files } = parseArgs({ options: { files: { type: "string", default: "1000" } } }).values;
const { put, play, repository } = scratch();
const times = {};

/** Plays the calls in one run, `runs` times over. The model answers at once, so no work hides behind its thinking. */
async function timeCalls(callsOfRun, { runs = 3, args = [] } = {}) {
  const samples = {};
  for (const run of range(runs)) {
    const calls = Object.entries(callsOfRun(run));
    const requests = [];
    await play(
      [...calls.map(([, step]) => step), "Done."].map((step) => (request) => (requests.push(request), step)),
      args,
    );
    const failed = requests.at(-1).blocks.find(({ isError }) => isError);
    if (failed) throw new Error(failed.text);
    calls.forEach(([name], index) => (samples[name] ??= []).push(requests[index + 1].at - requests[index].answeredAt));
  }
  for (const [name, taken] of Object.entries(samples)) times[name] = median(taken);
}

repository(files);
put(".snaffle/config.toml", "code_mode = true\n");
put(".snaffle/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nTidy up.\n");
await timeCalls(() => ({ "bash: the first in a new workspace": bash("touch made") }), { runs: 1 });
await timeCalls(() => ({ "bash: a run's first": bash("touch made") }));
await timeCalls(() => ({ "grep: a run's first call": call("grep", { pattern: "name777\\b" }) }));
await timeCalls((run) => ({
  read: read("src/1/file-1.ts"),
  "read: a folder": read("src"),
  find: call("find", { pattern: "**/file-777.ts" }),
  "grep: a match in every file": call("grep", { pattern: "export" }),
  edit: edit("src/0/file-0.ts", `= ${run + 1}`, `= ${run + 2}`),
  write: write(`new-${run}.ts`, text(4000)),
  todo: call("todo", { todos: [{ content: "Tidy up", status: "in_progress" }] }),
  remember: call("remember", { note: `Note ${run}` }),
  recall: call("recall", { query: "name777" }),
  skill: call("skill", { name: "tidy" }),
  "process: start": call("process", { action: "start", command: "echo ready; cat", text: "ready" }),
  "process: send": call("process", { action: "send", input: "hello", text: "hello" }),
  "process: stop": call("process", { action: "stop" }),
  "code: 100 reads": call("code", {
    code: "for (let n = 0; n < 100; n++) await tools.read({ file_path: `src/${n}/file-${n}.ts` });",
  }),
}));

const PAGES = { "/small": 200, "/large": 11_000 };
const paragraph = '<p>Some <b>words</b> and <a href="/more">a link</a>, as a page of a manual has them.</p>\n';
const site = createServer(({ url }, response) =>
  response.setHeader("content-type", "text/html").end(`<main>${paragraph.repeat(PAGES[url])}</main>`),
).listen(0, "127.0.0.1");
await once(site, "listening");
const host = `127.0.0.1:${site.address().port}`;
await timeCalls(
  () => ({
    "web_fetch: 18 KB of HTML": call("web_fetch", { url: `http://${host}/small` }),
    "web_fetch: 1 MB of HTML": call("web_fetch", { url: `http://${host}/large` }),
  }),
  { args: ["--allowedTools", `WebFetch(domain:${host})`] },
);
site.close();

put("work/big.log", `${text(50 * 2 ** 20)}\nthe last line, 0\n`);
await timeCalls((run) => ({
  "50 MB: read the start": read("big.log"),
  "50 MB: read the end": call("read", { file_path: "big.log", offset: 780_000 }),
  "50 MB: grep": call("grep", { pattern: "last line", path: "big.log" }),
  "50 MB: edit": edit("big.log", `last line, ${run}`, `last line, ${run + 1}`),
  "50 MB: cat": bash("cat big.log"),
}));

printTimes(times);
