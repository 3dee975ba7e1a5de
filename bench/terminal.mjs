// The terminal UI, through a pseudo-terminal: time until a key is echoed, echo under load, a large paste, and CPU at rest. Linux only.
// With PEERS=DIR, where DIR/NAME holds an npm install of pi, claude and codex, those run too. Arguments name whom to run.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedModel } from "../dist/testing.js";
import { emulate, pasted } from "../test/terminal/emulator.mjs";
import { CONTESTANTS } from "./contestants.mjs";

const [STARTS, MESSAGES, KEYS, IDLE_SECONDS, PATIENCE_MS] = [5, 5000, 60, 5, 30_000];

// Other people's programs get no network but loopback, and the daemons that they start end with this run.
if (process.env.PEERS && !process.env.BENCH_ISOLATED) {
  const isolation = [
    process.getuid() === 0 ? "-npf" : "-rnpf",
    "--mount-proc",
    "sh",
    "-c",
    'ip link set lo up && "$@"',
    "sh",
  ];
  const env = { ...process.env, BENCH_ISOLATED: "1" };
  process.exit(spawnSync("unshare", [...isolation, ...process.argv], { stdio: "inherit", env }).status ?? 1);
}

const range = (length) => Array.from({ length }, (_, index) => index);
const percentile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) * share)];
const messages = range(MESSAGES).map((index) =>
  index % 2 === 0
    ? { role: "user", text: `Question ${index}?` }
    : { role: "assistant", text: `Answer **${index}** in \`code\`.` },
);
const section = (index) =>
  `## Part ${index}\n\nSome *streamed* words about \`part${index}\`, enough of them to wrap at the edge of the window, and then some more.\n\n` +
  `\`\`\`ts\nexport const part${index} = (value: number) => value * ${index};\n\`\`\`\n\n- one point\n- another point\n\n`;

const LOG = range(20_000)
  .map((index) => `request ${index} took 12 ms`.padEnd(49, "."))
  .join("\n");

/** Resolves with the time at which the bytes arrived that made `holds` true. */
function when(ui, holds) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`It never happened: ${holds}\n${ui.screen()}`)), PATIENCE_MS);
    const listener = ui.child.onData(() => {
      const at = performance.now();
      ui.terminal.write("", () => {
        if (!holds()) return;
        listener.dispose();
        clearTimeout(timer);
        resolve(at);
      });
    });
  });
}

/** Types until the program's own editor shows it. Programs ask for bracketed paste once they have turned the kernel's echo off. */
async function firstEcho(ui) {
  await when(ui, () => ui.terminal.modes.bracketedPasteMode);
  const echoed = when(ui, () => ui.screen().includes("zq"));
  ui.type("zq");
  const typing = setInterval(() => ui.type("zq"), 25);
  return echoed.finally(() => clearInterval(typing));
}

/** The time from these keys until the window matches. */
async function timeTo(ui, keys, wanted) {
  const [shown, at] = [when(ui, () => wanted.test(ui.screen())), performance.now()];
  ui.type(keys);
  return (await shown) - at;
}

function cpuMs(pid) {
  return readdirSync(`/proc/${pid}/task`).reduce((sum, task) => {
    const read = (name) => readFileSync(`/proc/${pid}/task/${task}/${name}`, "utf8").match(/\d+/g) ?? [];
    return read("children").reduce((all, child) => all + cpuMs(child), sum + read("schedstat")[0] / 1e6);
  }, 0);
}

async function measure(name, home) {
  const workspace = join(home, "work");
  mkdirSync(workspace);
  execFileSync("git", ["init", "-qb", "main"], { cwd: workspace });
  let streaming = false;
  // Requests for a title and the like are short.
  const otherwise = ({ blocks }) =>
    blocks.length >= MESSAGES && (streaming = true) ? { text: range(2000).map(section).join(""), paceMs: 5 } : "A task";
  const model = await scriptedModel([], { otherwise, forgetful: true });
  const { command, env, resume } = CONTESTANTS[name]({ home, workspace, url: model.url, messages });
  const shared = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: home,
    TMPDIR: home,
    LANG: "C.UTF-8",
    TERM: "xterm-256color",
  };

  async function withUi(args, work) {
    const startedAt = performance.now();
    const ui = emulate([...command, ...args], { cwd: workspace, env: { ...shared, ...env }, cols: 120, rows: 40 });
    try {
      const readyMs = (await firstEcho(ui)) - startedAt;
      return { readyMs, ...(await work?.(ui)) };
    } finally {
      // Leaving by the keys lets each program save its caches.
      for (let presses = 0; presses < 8 && ui.code === undefined; presses++) {
        ui.type("\x03");
        await Promise.race([ui.ended, sleep(150)]);
      }
      if (ui.code === undefined) ui.child.kill("SIGKILL");
      await ui.ended;
    }
  }

  async function rest(ui) {
    // The quietest second counts, since work left over from the start is not idling.
    const seconds = [];
    while (seconds.length < IDLE_SECONDS) {
      const before = cpuMs(ui.child.pid);
      await sleep(1000);
      seconds.push(cpuMs(ui.child.pid) - before);
    }
    return { idle: Math.min(...seconds.filter((ms) => ms >= 0)) };
  }

  async function typeWhileStreaming(ui) {
    if (!ui.screen().includes(`Answer ${MESSAGES - 1}`))
      await when(ui, () => ui.screen().includes(`Answer ${MESSAGES - 1}`));
    await sleep(300);
    ui.type("\r");
    await when(ui, () => streaming && ui.screen().includes("Part"));
    const [echoes, written, from] = [[], ui.output.length, performance.now()];
    for (const index of range(KEYS)) {
      const echoed = when(ui, () => ui.screen().includes(`z${"q".repeat(index)}`));
      const at = performance.now();
      ui.type(index === 0 ? "z" : "q");
      echoes.push((await echoed) - at);
      await sleep(20 + (index % 7) * 3);
    }
    return { echoes, rate: (ui.output.length - written) / (performance.now() - from) };
  }

  /** It goes by snaffle's own words on the screen, so the others have no such figures. */
  async function pasteMegabyte() {
    const { readyMs: _, ...sent } = await withUi([], async (ui) => {
      await sleep(500);
      return {
        "1 MB paste, ms": await timeTo(ui, pasted(LOG), /\[pasted/),
        "key after it, ms": await timeTo(ui, "x", /lines\]x/),
        "sent and answered, ms": await timeTo(ui, "\r", /Done ·/),
      };
    });
    const { readyMs, shownMs } = await withUi(["--continue"], async (ui) => ({
      shownMs: await timeTo(ui, "x", /Done ·/),
    }));
    return { ...sent, "resumed, ms": readyMs + shownMs };
  }

  try {
    // The first start fills caches, and is not counted.
    await withUi([], () => sleep(500));
    const starts = [];
    for (const index of range(STARTS)) starts.push(await withUi([], index === 0 ? rest : undefined));
    const { echoes, rate } = await withUi(resume, typeWhileStreaming);
    return {
      "ready, ms": percentile(
        starts.map(({ readyMs }) => readyMs),
        0.5,
      ),
      "echo median, ms": percentile(echoes, 0.5),
      "echo 95%, ms": percentile(echoes, 0.95),
      "echo worst, ms": percentile(echoes, 1),
      "output, kB/s": rate,
      "idle CPU, ms/s": starts[0].idle,
      ...(name === "snaffle" && (await pasteMegabyte())),
    };
  } finally {
    model.close();
  }
}

const named = process.argv.slice(2);
const table = {};
for (const name of named.length > 0 ? named : process.env.PEERS ? Object.keys(CONTESTANTS) : ["snaffle"]) {
  const home = mkdtempSync("/var/tmp/snaffle-bench-");
  try {
    const figures = Object.entries(await measure(name, home));
    table[name] = Object.fromEntries(figures.map(([figure, value]) => [figure, Math.round(value * 10) / 10]));
  } finally {
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}
console.log(`Node ${process.version}. Echo is timed while a reply streams into a session of ${MESSAGES} messages.`);
console.table(table);
