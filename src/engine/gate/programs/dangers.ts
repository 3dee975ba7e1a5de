// Programs that do lasting harm with certain arguments.
import { basename } from "node:path";
import { type Concern, grave, hardline } from "../concern.ts";
import {
  hasFlag,
  type Invocation,
  isKnown,
  type NamedPath,
  operandsOf,
  pathFrom,
  setOf,
  tableOf,
} from "../shell/invocation.ts";
import { scriptOf, SHELLS } from "../shell/wrappers.ts";
import { dataLossOf } from "./databases.ts";
import { isInterpreter, runsInput } from "./interpreters.ts";

const BY_NAME = grave(
  "It ends processes by name, which can hit others than the one meant. Stop a job that you started by its id instead, as with the process tool.",
);
const DOWNLOADED = grave("It runs code that it has just downloaded.");
const DISK = hardline("It would format or erase a disk.");
export const DEVICE = /^\/dev\/([shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk|md\d|dm-\d|mapper\/|loop\d)/;
const NAMES_DEVICE = new RegExp(`(^| )(${DEVICE.source.slice(1)}|\\0)`);

/** Each with the arguments that make it dangerous. */
const DANGERS = tableOf<[RegExp, Concern]>({
  pkill: [/^(?!-0 |(-\w+ )?-P \S+$)/, BY_NAME],
  "killall killall5 taskkill taskkill.exe skill": [/^(?!-0 |-l$)/, BY_NAME],
  tmux: [/\bkill-server\b/, grave("It ends every tmux session.")],
  pm2: [/^(kill|(delete|stop) all)/, BY_NAME],
  "mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard": [NAMES_DEVICE, DISK],
  "wipefs fdisk sfdisk cfdisk gdisk sgdisk parted": [/^(?!.*(-l\b|--list|print|-p\b|--dump))(.* )?\/dev\//, DISK],
  diskutil: [/^(erase|zero|random|secureErase|partition|reformat|apfs (delete|erase))/i, DISK],
  cryptsetup: [/\b(luksFormat|erase|luksErase)\b.* \/dev\//, DISK],
  "zpool zfs lvremove vgremove pvremove": [/^(destroy|-f|\/dev)/, grave("It destroys a storage volume.")],
  "shred srm wipe": [/^/, grave("It overwrites files so that they cannot be recovered.")],
  bfg: [/^/, grave("It rewrites the whole history.")],
  hg: [/^(purge|strip|revert|(update|up) .*(-C|--clean))\b/, grave("It discards uncommitted changes.")],
  svn: [/^(revert|cleanup .*--remove)/, grave("It discards uncommitted changes.")],
  jj: [/^(abandon|restore)\b/, grave("It discards changes.")],
});

const DOWNLOADERS = setOf("curl wget fetch http https xh aria2c nc ncat");
const LOOPBACK = /^(\w+:\/\/)?(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0)?(:[\d\0\x01]+|\/|$)/;
/** What `eval "$(...)"` is commonly used for: a tool prints its own shell set-up. */
const SETS_UP_SHELL = /^(ssh-agent|dircolors)\b|^\S+ (env|init|shellenv|hook|shell\S*|activate|export)\b/;

const TASK_RUNNERS = setOf("npm pnpm yarn bun make just task mise rake");
const PUBLISHING =
  /^(publish|deploy|release)(:(?!.*(dry|check|test|build|notes|local))\S*|[-_](prod\w*|staging))?(\.(sh|[mc]?[jt]s|py))?$/;

const DESTROYING =
  /^(destroy|nuke|(drop|reset|wipe)[-_](db|database)|db[-_](drop|reset|wipe))(:(?!.*(test|local))\S*|[-_](prod\w*|staging))?(\.(sh|[mc]?[jt]s|py))?$/;

/** A project's own script, which only its name tells about. */
function concernByName({ name, args }: Invocation): Concern | undefined {
  const operands = operandsOf(args, ["-C", "--filter", "-F", "--prefix", "-w", "--workspace"]);
  const task = TASK_RUNNERS.has(name) ? operands[/^run(-script)?$/.test(operands[0] ?? "") ? 1 : 0] : undefined;
  const script = task ?? (SHELLS.has(name) || isInterpreter(name) ? basename(operands[0] ?? "") : name);
  // To make and its kind, a release is a sort of build.
  if ((task === "release" && /^(make|just|task)$/.test(name)) || hasFlag(args, "--dry-run", "--help", "-n"))
    return undefined;
  if (PUBLISHING.test(script)) return grave("By its name, it publishes or deploys something.");
  return DESTROYING.test(script) ? grave("By its name, it destroys something.") : undefined;
}

/** The files in which a command saves what it downloads. */
export function downloadsOf({ name, args, cwd }: Invocation, paths: NamedPath[]): string[] {
  const urls = DOWNLOADERS.has(name) ? args.filter((arg) => arg.includes("://") && !LOOPBACK.test(arg)) : [];
  const named = paths.flatMap(({ path, use }) => (use === "write" ? path : []));
  const takesName = name === "wget" || hasFlag(args, "-O", "--remote-name");
  return urls.flatMap((url) => (takesName ? [...named, pathFrom(cwd, basename(url))] : named));
}

/** `downloaded` holds the files that earlier commands of the line have fetched. */
export function dangerOf(call: Invocation, downloaded: ReadonlySet<string>): Concern | undefined {
  const { name, args, feeds } = call;
  if (call.forkBomb) return hardline("It is a fork bomb.");
  const text = args.join(" ");
  const [when, concern] = DANGERS.get(name.replace(/^(mkfs|newfs)[._].*/, "$1")) ?? [];
  if (when?.test(text) && !hasFlag(args, "--help", "--version")) return concern;
  if (name === "kill" && !hasFlag(args.slice(0, 1), "-0", "-l")) {
    if (args.length > 1 && args.at(-1) === "-1") return grave("It ends every process that it may.");
    if (!isKnown(text) && feeds.some((feed) => /^(pgrep|pidof|ps)$/.test(feed.name))) return BY_NAME;
  }
  if (DOWNLOADERS.has(name) && /(^| )(-\w*X ?|--(request|method)[ =])?DELETE( |$)|\/_delete_by_query/i.test(text)) {
    const urls = operandsOf(args).filter((word) => /^\w+:\/\/|^localhost|^127\./.test(word));
    if (urls.length === 0 || !urls.every((url) => LOOPBACK.test(url)))
      return grave("It deletes something on a server.");
  }
  if (downloaded.size > 0 && downloaded.has(scriptOf(call)?.path ?? "")) return DOWNLOADED;
  return dataLossOf(call) ?? concernByName(call) ?? unseenCodeOf(call);
}

/** Code that arrives while the line runs cannot be judged. */
function unseenCodeOf(call: Invocation): Concern | undefined {
  const { name, args, feeds } = call;
  const shell = SHELLS.has(name) || name === "source" || name === "." || name === "fish";
  const [script] = operandsOf(args);
  const piped = shell
    ? !script || /^(-|\/dev\/stdin)$/.test(script) || hasFlag(args, "-s")
    : isInterpreter(name) && runsInput(call);
  const computed = !isKnown(name) || ((shell || isInterpreter(name)) && /^\0\x01?$/.test(script ?? ""));
  if (!computed && !(piped && call.input === undefined)) return undefined;
  if (feeds.some((feed) => DOWNLOADERS.has(feed.name))) return DOWNLOADED;
  if (call.wraps || feeds.some((feed) => SETS_UP_SHELL.test(feed.words.join(" ")))) return undefined;
  if (!isKnown(name) || (shell && piped && feeds.some((feed) => feed.name !== "cat")))
    return grave("What it runs is only known once it runs.");
  return undefined;
}
