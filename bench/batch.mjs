// `snaffle batch` against `xargs -P` over other harnesses: the same tasks, each with a worktree, a commit and a branch. Linux only.
// snaffle hands a finished task's checkout to the next, so peers do too. With --fresh, they make and remove one for each task.
// Peers run on the first node in PATH, and pi needs a newer one than 20.
// PEERS is a folder in which each is installed, as PEERS/pi/node_modules/.bin/pi.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { CONTESTANTS } from "./contestants.mjs";
import { range } from "./scratch.mjs";
import { promptOf, taskBench } from "./tasks.mjs";

const number = (value) => ({ type: "string", default: String(value) });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    tasks: number(200),
    jobs: number(8),
    files: number(1100),
    commands: number(3),
    "delay-ms": number(100),
    fresh: { type: "boolean" },
  },
});
const peers =
  positionals.length > 0
    ? positionals.filter((name) => name !== "snaffle")
    : process.env.PEERS
      ? ["pi", "codex", "claude"]
      : [];
const bench = await taskBench({
  files: values.files,
  commands: Number(values.commands),
  delayMs: Number(values["delay-ms"]),
});

const HEADLESS = {
  pi: ["-p"],
  codex: ["exec", "--sandbox", "workspace-write"],
  claude: ["--allowedTools=Bash", "-p"],
};
// Git cannot add and remove worktrees side by side, so only that bookkeeping is locked. The files are written outside it.
const ONE_TASK = `
  id=$1 tree=$HOME/trees/$NAME-${values.fresh ? "$1" : "$SLOT"}; shift; set -e
  [ -d "$tree" ] || flock "$HOME/lock" git worktree add -q --no-checkout --detach "$tree"
  cd "$tree"; git checkout -qf --no-track -b "$NAME/$id" main
  "$@" "${promptOf("$id")}" </dev/null >/dev/null
  git add -A; git commit -qm "Task $id"
  ${values.fresh ? 'cd "$OLDPWD"; rm -rf "$tree"; flock "$HOME/lock" git worktree remove "$tree"' : "git clean -qffdx"}`;

// The model is served from this process, and must not wait while memory is read: that would cost most whoever has most.
const proc = (path) => readFile(`/proc/${path}`, "utf8").catch(() => "");

/** In proportional set size, so that pages which processes share count once. */
async function megabytes(root) {
  const pids = (await readdir("/proc")).filter((name) => /^\d/.test(name));
  const parents = await Promise.all(pids.map(async (pid) => [pid, /\) \S (\d+)/.exec(await proc(`${pid}/stat`))?.[1]]));
  const family = new Set([String(root)]);
  for (const pid of family) for (const [child, parent] of parents) if (parent === pid) family.add(child);
  const rollups = await Promise.all([...family].map((pid) => proc(`${pid}/smaps_rollup`)));
  return rollups.reduce((sum, text) => sum + (/^Pss:\s+(\d+)/m.exec(text)?.[1] ?? 0) / 1024, 0);
}

async function measure(name, tasks, label) {
  const { root: home, workspace, model } = bench;
  const { command, env } = CONTESTANTS[name]({ home, workspace, url: model.url, messages: [] });
  const [program, ...args] =
    name === "snaffle"
      ? [...command, "batch", bench.writeTasks(label, tasks), "--jobs", values.jobs]
      : [
          "xargs",
          "-P",
          values.jobs,
          "--process-slot-var=SLOT",
          "-I{}",
          "sh",
          "-c",
          ONE_TASK,
          "sh",
          "{}",
          ...command,
          ...HEADLESS[name],
        ];
  const startedAt = performance.now();
  const child = spawn(program, args, {
    cwd: workspace,
    env: { PATH: process.env.PATH, HOME: home, NAME: `${name}/${label}`, ...env },
    stdio: ["pipe", "ignore", "pipe"],
  });
  child.stdin.end(range(tasks).join("\n"));
  let said = "";
  child.stderr.on("data", (text) => (said = said.slice(-2000) + text));
  const samples = [];
  const sampler = setInterval(async () => samples.push(await megabytes(child.pid)), 1000);
  await once(child, "exit");
  const seconds = (performance.now() - startedAt) / 1000;
  clearInterval(sampler);
  const { right } = bench.rightBranches(`${name}/${label}`);
  if (right !== Number(tasks)) throw new Error(`${name} got ${right} of ${tasks} tasks right.\n${said}`);
  return {
    seconds: Number(seconds.toFixed(1)),
    "peak MB": Math.round(Math.max(...samples)),
    "mean MB": Math.round(samples.reduce((a, b) => a + b, 0) / samples.length),
  };
}

const figures = {};
for (const name of ["snaffle", ...peers]) {
  await measure(name, 1, "warm");
  figures[name] = await measure(name, values.tasks, "timed");
}
bench.model.close();
console.log(
  `Node ${process.version}: ${values.tasks} tasks, ${values.jobs} at once, ${values.files} files, ${values.commands} commands each, ${values["delay-ms"]} ms a reply, ${values.fresh ? "fresh" : "reused"} worktrees for peers`,
);
console.table(figures);
const [fastest] = peers.toSorted((a, b) => figures[a].seconds - figures[b].seconds);
const share = (key) => (figures.snaffle[key] / figures[fastest][key]).toFixed(2);
if (fastest)
  console.log(
    `Of ${fastest}, the fastest peer: ${share("seconds")} of the time, and ${share("peak MB")} of the peak memory.`,
  );
