// Programs that start other commands.
import { shellQuote } from "../../../base/text.ts";
import { commandsInCode } from "../programs/interpreters.ts";
import {
  afterFlags,
  hasFlag,
  type Invocation,
  operandsOf,
  pathFrom,
  setOf,
  tableOf,
  UNKNOWN,
  valueOf,
} from "./invocation.ts";
import { altersPrograms } from "./scope.ts";

export type Inner = ({ words: string[] } | { script: string; args?: string[]; guessed?: boolean }) &
  Partial<Pick<Invocation, "cwd" | "altered" | "bulk" | "runner">>;

/** With the flags that take a value, and the operands that come before the command. */
const PREFIXES = tableOf<[valued: string, operands?: number]>({
  "nohup setsid builtin busybox unbuffer chronic caffeinate": [""],
  "timeout gtimeout": ["-s -k --signal --kill-after", 1],
  "nice ionice": ["-n -c --adjustment"],
  time: ["-f -o --format --output"],
  exec: ["-a"],
  "wsl wsl.exe": ["-d -u --distribution --user --cd"],
  stdbuf: ["-i -o -e"],
  taskset: ["", 1],
});

/** Runners also do things of their own, such as fetching a package. Each has the subcommand that runs one, if any. */
const RUNNERS = tableOf({
  "npx bunx pnpx uvx sudo doas pkexec strace ltrace valgrind xvfb-run cross-env dotenv corepack shx": /^/,
  "npm bun": /^(exec|x)$/,
  "pnpm yarn": /^(exec|dlx)$/,
  "uv poetry pipenv pipx pdm hatch conda mamba micromamba rye": /^run$/,
  "bundle mise asdf": /^(exec|x)$/,
});
/** pnpm, Yarn and Bun also run a package's program by its bare name. Other words may be scripts, or commands of their own. */
const PACKAGE_PROGRAMS = setOf(
  "rimraf del-cli shx drizzle-kit wrangler vercel netlify firebase serverless sls cdk sst convex gh-pages",
);
const RUNNER_VALUED = `-p --package -u -g -C -e -o -n -w --user --with --python --from --filter -F --dir --prefix
  --workspace --project --directory --env-file --extra --group --name`.split(/\s+/);
const XARGS_VALUED = "-I -n -P -L -d -E -s -a -j --max-args --max-procs --delimiter --arg-file --jobs".split(" ");

/** `python -m` runs these as their own commands do. */
const PYTHON_PROGRAMS = setOf("twine poetry hatch flit pdm alembic django");

export const SHELLS = setOf("sh bash zsh dash ksh ash");
const ASSIGNMENT = /^\w+=/;

/** The commands that this one starts. */
export function innerOf(call: Invocation): Inner[] {
  const { name, args, words } = call;
  const prefix = PREFIXES.get(name);
  if (prefix) return command(afterFlags(args, prefix[0].split(" ")).slice(prefix[1]));
  if (SHELLS.has(name)) return shellScript(call);
  const runner = RUNNERS.get(name);
  if (runner) {
    const rest = afterFlags(args, RUNNER_VALUED);
    if (/^(pnpm|yarn|bun)$/.test(name) && PACKAGE_PROGRAMS.has(rest[0] ?? "")) return [{ words: rest, runner: words }];
    if (!runner.test(rest[0] ?? "")) return [];
    const inner = runner.test("") ? rest : afterFlags(rest.slice(1), RUNNER_VALUED);
    const script = args[0] === "-c" ? args[1] : undefined;
    return (script ? [{ script }] : withAssignments(inner)).map((each) => ({ ...each, runner: words }));
  }
  switch (name) {
    case "command":
      return /^-[vV]/.test(args[0] ?? "") ? [] : command(afterFlags(args));
    case "env":
      return environment(call);
    case "eval":
      return [{ script: args.join(" ") }];
    case "trap":
      return args.length > 1 ? [{ script: afterFlags(args)[0] ?? "" }] : [];
    case "watch":
      return [{ script: afterFlags(args, ["-n", "--interval"]).join(" ") }];
    case "su":
    case "script":
    case "flock": {
      const script = valueOf(args, "-c", "--command", "-qc", "-qec");
      const inner = script ? [{ script }] : name === "flock" ? command(afterFlags(args, ["-w", "-E"]).slice(1)) : [];
      return inner.map((each) => ({ ...each, runner: words }));
    }
    case "xargs":
    case "parallel":
      return perItem(call);
    case "find":
      return findActions(call);
    case "fd":
    case "fdfind": {
      const start = args.findIndex((arg) => /^(-[xX]|--exec(-batch)?)$/.test(arg));
      return start < 0 ? [] : [{ words: [...args.slice(start + 1), UNKNOWN], bulk: true, runner: words }];
    }
    case "git":
      return gitScripts(args).map((script) => ({ script, runner: words }));
    default:
      if (name.startsWith("python") && args[0] === "-m" && PYTHON_PROGRAMS.has(args[1] ?? ""))
        return [{ words: args.slice(1), runner: words }];
      return commandsInCode(call).map((script) => ({ script, guessed: true, runner: words }));
  }
}

const command = (words: string[]): Inner[] => (words.length > 0 ? [{ words }] : []);

function gitScripts(args: string[]): string[] {
  const [action, ...rest] = afterFlags(args, ["-C", "-c"]);
  const alias = args.find((arg) => arg.startsWith(`alias.${action}=`))?.replace(/^[^=]*=/, "");
  if (alias) return [[alias.startsWith("!") ? alias.slice(1) : `git ${alias}`, ...rest.map(shellQuote)].join(" ")];
  if (action === "rebase") return [valueOf(rest, "-x", "--exec") ?? []].flat();
  if (action === "bisect" && rest[0] === "run") return [rest.slice(1).map(shellQuote).join(" ")];
  const each = action === "submodule" ? rest.indexOf("foreach") : -1;
  return each < 0 ? [] : [afterFlags(rest.slice(each + 1)).join(" ")];
}

function withAssignments(words: string[]): Inner[] {
  const start = words.findIndex((word) => !ASSIGNMENT.test(word));
  if (start < 0) return [];
  const altered = words.slice(0, start).some((word) => altersPrograms(...(word.split("=") as [string, string])));
  return [{ words: words.slice(start), altered }];
}

function environment({ args, cwd }: Invocation): Inner[] {
  const rest = afterFlags(args, ["-u", "-C", "-S", "--unset", "--chdir", "--split-string"]);
  const flags = args.slice(0, args.length - rest.length);
  const split = valueOf(flags, "-S", "--split-string");
  const inner = split ? [{ script: [split, ...rest.map(shellQuote)].join(" ") }] : withAssignments(rest);
  return inner.map((each) => ({ ...each, cwd: pathFrom(cwd, valueOf(flags, "-C", "--chdir") ?? ".") }));
}

/** Remembers the text that a command puts in a file, since a later one may run it. */
export function noteWritten({ name, args, cwd, input, redirects }: Invocation, written: Map<string, string>): void {
  if (input === undefined || (name !== "cat" && name !== "tee")) return;
  const files = name === "tee" ? operandsOf(args).map((word) => pathFrom(cwd, word)) : [];
  for (const path of [...files, ...redirects.map((to) => to.path)]) written.set(path, input);
}

/** The file that a shell is given to run, or that is run by its path. */
export function scriptOf({ name, args, words, cwd }: Invocation) {
  const byShell = (SHELLS.has(name) && !hasFlag(args, "-n")) || name === "source" || name === ".";
  const [file = "", ...rest] = byShell ? operandsOf(args) : words;
  return byShell || file.includes("/") ? { path: pathFrom(cwd, file), args: rest, byShell } : undefined;
}

/** A script that the same line has written. */
export function writtenScript(call: Invocation, written: Map<string, string>): Inner[] {
  const file = written.size > 0 ? scriptOf(call) : undefined;
  const script = file && written.get(file.path);
  if (!file || script === undefined || (!file.byShell && /^#!(?!.*sh\b)/.test(script))) return [];
  // A script that runs itself is walked once.
  written.delete(file.path);
  return [{ script, args: file.args, guessed: true, runner: call.words }];
}

function shellScript({ name, args, input }: Invocation): Inner[] {
  const valued = args.filter((arg) => /^-[a-z]*[oO]$|^--(rcfile|init-file)$/.test(arg));
  const rest = afterFlags(args, valued);
  const flags = args.slice(0, args.length - rest.length);
  // Start-up files can redefine anything, and zsh and ksh run code where bash sees text.
  const altered = hasFlag(flags, "-i", "-a", "-k", "--rcfile", "--init-file") || name === "zsh" || name === "ksh";
  if (hasFlag(flags, "-n")) return [];
  if (hasFlag(flags, "-c")) return [{ script: rest[0] ?? "", args: rest.slice(2), altered }];
  const readsInput = rest.length === 0 || hasFlag(flags, "-s") || rest[0] === "/dev/stdin";
  return readsInput && input !== undefined ? [{ script: input, args: rest, altered }] : [];
}

/** A path for each kind of thing that a `find` yields. */
export function foundBy({ args, cwd }: Invocation): string[] {
  const rest = args.slice(args.findIndex((arg) => !/^-[HLP]$/.test(arg)));
  const end = rest.findIndex((arg) => /^[-(!]/.test(arg));
  const roots = rest.slice(0, end < 0 ? undefined : end);
  const tests = rest.slice(roots.length, rest.findIndex((arg) => /^-(exec|ok|delete)/.test(arg)) >>> 0);
  const negated = (index: number) => tests[index - 2] === "!" || tests[index - 2] === "-not";
  const pruned = tests.includes("-prune") && tests.includes("-o");
  const names = tests.filter((_, index) => /^-i?(name|path)$/.test(tests[index - 1] ?? "") && !negated(index));
  const narrowed = tests.some((test) => /^-(i?name|i?path|i?regex|empty|[acm](time|min)|newer|size|user)$/.test(test));
  const kinds = names.length > 0 && !pruned ? names.map((each) => `${UNKNOWN}/${each}`) : [narrowed ? UNKNOWN : "*"];
  return (roots.length > 0 ? roots : ["."]).flatMap((root) => kinds.map((kind) => `${pathFrom(cwd, root)}/${kind}`));
}

function findActions(call: Invocation): Inner[] {
  const actions: string[][] = [];
  let open: string[] | undefined;
  for (const arg of call.args) {
    if (arg === ";" || arg === "+") open = undefined;
    else if (open) open.push(arg);
    else if (/^-(exec|ok)(dir)?$/.test(arg)) actions.push((open = []));
  }
  return actions.map((action) => ({ words: filled(action, "{}", foundBy(call)), bulk: true }));
}

function perItem({ name, args, feeds, input }: Invocation): Inner[] {
  const rest = afterFlags(args, XARGS_VALUED);
  const [template = [], listed] = name === "parallel" ? splitAt(rest, ":::") : [rest];
  const slot = valueOf(args.slice(0, args.length - rest.length), "-I") ?? "{}";
  const source = feeds.at(-1);
  const items = listed ?? (source?.name === "find" ? foundBy(source) : (input?.trim().split(/\s+/) ?? [UNKNOWN]));
  if (template.length === 0) return [];
  const words = template.some((word) => word.includes(slot)) ? filled(template, slot, items) : template.concat(items);
  return name === "parallel" ? [{ script: words.join(" "), bulk: true, guessed: true }] : [{ words, bulk: true }];
}

const splitAt = (words: string[], mark: string) =>
  words.includes(mark) ? [words.slice(0, words.indexOf(mark)), words.slice(words.indexOf(mark) + 1)] : [words];

const filled = (template: string[], slot: string, items: string[]) =>
  template.flatMap((word) => (word === slot ? items : word.replaceAll(slot, items.length === 1 ? items[0]! : UNKNOWN)));
