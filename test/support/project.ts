// A scratch home and workspace in which tests run the built command. All of it goes when the test ends.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scriptedModel } from "../../src/testing/index.ts";

export { bash, call, edit, read, write } from "../../src/testing/index.ts";

export const BIN = process.env.SNAFFLE_TEST_BIN ?? resolve(import.meta.dirname, "../../bin/snaffle.js");
export const KEY = "sk-test-4f9c2b7e81d0";
export const MODELS = {
  anthropic: "anthropic/claude-sonnet-4-6",
  chat: "deepseek/deepseek-v4-pro",
  responses: "openai/gpt-5.5",
  gemini: "gemini/gemini-3.8-flash",
};

/** Waits until `condition` holds. */
export const until = (condition) => expect.poll(condition, { timeout: 30_000, interval: 20 }).toBeTruthy();

/** `within` gives the command line that runs a command in a folder. */
export function createProject({ git: withGit = true, within = (argv, _cwd) => argv } = {}) {
  // Not under /tmp, which the sandbox leaves writable.
  const root = realpathSync(mkdtempSync("/var/tmp/snaffle-test-"));
  const userHome = join(root, "home");
  const workspace = join(root, "work");
  const home = join(userHome, ".snaffle");
  const env = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: userHome,
    LANG: "C.UTF-8",
    TERM: "dumb",
    NO_UPDATE_NOTIFIER: "1",
  };
  const children = new Set();
  onTestFinished(async () => {
    await Promise.all([...children].map((child) => child.kill("SIGKILL") && once(child, "exit")));
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });

  /** `~/` is the user's home. Anything else is relative to the workspace. */
  const path = (name) => (name.startsWith("~/") ? join(userHome, name.slice(2)) : resolve(workspace, name));
  function put(name, content, mode?) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content, { mode });
  }
  const git = (...args) => execFileSync("git", args, { cwd: workspace, env, encoding: "utf8", stdio: "pipe" });
  function commit() {
    git("add", "-A");
    git("commit", "-qm", "work", "--allow-empty");
  }

  mkdirSync(workspace);
  put("~/.gitconfig", "[user]\nname = test\nemail = test@example.com\n[gc]\nauto = 0\n");
  if (withGit) {
    git("init", "-qb", "main", "--template=");
    commit();
  }

  /** Starts `snaffle ARGS`. `stdout` and `stderr` grow as it runs, and `ended` gives the same object with `code`. */
  function start(args, { env: more = {}, input = undefined, cwd = workspace, bin = BIN } = {}) {
    const [program, ...words] = within([process.execPath, bin, ...args], cwd);
    const child = spawn(program, words, {
      cwd,
      env: { ...env, ...more },
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
    });
    children.add(child);
    child.stdin?.on("error", () => {}).end(input);
    const run = {
      child,
      stdout: "",
      stderr: "",
      code: undefined,
      /** The last line of stdout, as JSON. */
      record: () => JSON.parse(run.stdout.trimEnd().split("\n").at(-1)),
      ended: once(child, "close").then(([code, signal]) => {
        children.delete(child);
        return Object.assign(run, { code: code ?? signal });
      }),
    };
    for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (run[name] += text));
    return run;
  }

  /** A scripted model that says "Done." once its steps have run out, and the variables that point snaffle at it. */
  async function serve(steps, { wire = "anthropic", ...options } = {}) {
    const model = await scriptedModel(steps, { otherwise: "Done.", ...options });
    onTestFinished(() => model.close());
    const window = options.window ? { SNAFFLE_CONTEXT_WINDOW: String(options.window) } : {};
    return Object.assign(model, {
      env: { SNAFFLE_BASE_URL: model.url, SNAFFLE_API_KEY: KEY, SNAFFLE_MODEL: MODELS[wire], ...window },
    });
  }

  /** Starts `snaffle -p` on a script. Other options go to `serve`. */
  async function begin(
    steps,
    { prompt = "Do the task.", args = [], env: more = {}, input = undefined, cwd = workspace, ...options } = {},
  ) {
    const model = await serve(steps, options);
    const run = start(["-p", prompt, ...args], { env: { ...model.env, ...more }, input, cwd });
    return Object.assign(run, { model, requests: model.requests, result: model.result });
  }

  /** Runs a script to its end, and insists that every request was valid. */
  async function play(steps, options?) {
    const run = await (await begin(steps, options)).ended;
    expect(run.requests.flatMap(({ refused }) => refused ?? [])).toEqual([]);
    return run;
  }

  /** The path of each session's log, the oldest first. */
  function logs() {
    const folder = join(home, "sessions");
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".jsonl")) : [];
    return names.map((name) => join(folder, name)).sort((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs);
  }

  return {
    root,
    workspace,
    userHome,
    home,
    env,
    path,
    put,
    git,
    commit,
    start,
    serve,
    begin,
    play,
    logs,
    snaffle: (args, options?) => start(args, options).ended,
    has: (name) => existsSync(path(name)),
    text: (name) => readFileSync(path(name), "utf8"),
    bytes: (name) => readFileSync(path(name)),
    /** The events of a log, by default the latest. */
    events: (log = logs().at(-1)) =>
      readFileSync(log, "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
  };
}
