// git: what reads, what throws work away, and what needs the user's credentials.
import { existsSync } from "node:fs";
import { type Finding, grave, hardline, routine } from "../concern.ts";
import { branchesAt } from "../repository.ts";
import {
  afterFlags,
  hasFlag,
  type Invocation,
  isKnown,
  operandsOf,
  pathFrom,
  setOf,
  UNKNOWN,
} from "../shell/invocation.ts";

/** What earlier commands of the line have done to the repository. */
export interface GitState {
  branch?: string;
}

const GLOBAL_VALUED = ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];
const READS =
  setOf(`status log diff show blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree cat-file
  merge-base name-rev for-each-ref show-ref show-branch diff-tree diff-files diff-index check-ignore check-attr cherry
  count-objects range-diff whatchanged var version`);
/** Subcommands that only read with these arguments. */
const LISTINGS = new Map(
  Object.entries({
    branch:
      /^((-[arv]+|--(all|remotes|verbose|show-current|no-color|(sort|format)=.*))( |$))*((-l|--list|--(no-)?(contains|merged)|--points-at)( [^- ]\S*)*)?$/,
    tag: /^(--sort=\S+ ?)?$|^(-l|--list|--contains|--points-at)( (--sort=|[^- ])\S*)*$/,
    remote: /^(-v|--verbose|get-url \S+)?$/,
    stash: /^(list|show)\b/,
    worktree: /^list\b/,
    submodule: /^(status\b.*)?$/,
    reflog: /^(?!expire|delete|drop)/,
    config: /^(--(global|local|system|show-origin) )*((--get\S*|--list|-l|get|list)( |$)|[\w-]+\.[\w./-]+$)/,
    "symbolic-ref": /^((--short|-q) )*[^- ]\S*$/,
  }),
);
/** These change the repository, and start nothing but its hooks. */
const FAMILIAR = setOf(
  "add commit checkout switch restore reset branch tag stash merge rebase cherry-pick revert rm mv remote clean",
);
/** Flags that start a program or write a file of the caller's choosing. */
const ESCAPES = /^(--(upl|receive-p|exec|ext-d|output|open-f|template|config|strategy=|no-index|contents)|-O)/;

const DISCARDS = "It discards uncommitted changes.";
/** Each with the arguments that make it lose work. */
const LOSSES = new Map<string, [RegExp, string]>(
  Object.entries({
    stash: [/^(drop|clear)\b/, "It deletes stashed work."],
    branch: [
      /(^| )-\w*D|^(?=(.* )?(-\w*d\w*|--delete)( |$))(.* )?(-\w*f\w*|--force)( |$)/,
      "It deletes a branch, merged or not.",
    ],
    worktree: [/^remove\b.* (-f+|--force)\b/, "It removes a worktree with its uncommitted changes."],
    submodule: [/^(deinit|update)\b.* (-f|--force)\b/, "It discards uncommitted changes in submodules."],
    rm: [/^(?!.*(--cached|--dry-run))(.* )?(-\w*f|--force)/, "It removes files with their uncommitted changes."],
    reflog: [/^(expire|delete|drop)\b/, "It erases the record from which lost commits are recovered."],
    gc: [/--prune=(?!never)/, "It erases unreachable commits for good."],
    prune: [/^(?!.*(-n|--dry-run))/, "It erases unreachable commits for good."],
    lfs: [/^migrate (import|export)\b(?!.*--no-rewrite)/, "It rewrites the whole history."],
    "update-ref": [/(^| )-d\b/, "It deletes a ref."],
    "filter-branch": [/^/, "It rewrites the whole history."],
    "filter-repo": [/^(?!.*--(analyze|dry-run))/, "It rewrites the whole history."],
    "read-tree": [/^(?=.*--reset)(.* )?-u\b/, DISCARDS],
    "checkout-index": [/(^| )(-\w*f|--force)/, DISCARDS],
  }),
);
/** Undo leaves branches alone, and commits that only this branch held are left to the reflog. */
const MOVES_DEFAULT_BRANCH =
  /^(checkout -B|switch (-C|--force-create)|branch (-f|--force)) (main|master) \S|^update-ref refs\/heads\/(main|master) /;
/** Each with the arguments that make it reach a remote. */
const FETCHES = new Map(
  Object.entries({
    fetch: /^/,
    pull: /^/,
    clone: /^/,
    "ls-remote": /^/,
    remote: /^(update|prune|show (?!-n))/,
    submodule: /^(add|update)\b/,
    lfs: /^(fetch|pull|push)\b/,
    subtree: /^(pull|push)\b/,
    svn: /^/,
    "send-email": /^/,
  }),
);
const REMOTE_VALUED = "-o --push-option --repo -b --branch --depth --origin --filter -j --reference -c".split(" ");
const isPath = (remote: string) => /^(\.{0,2}\/|\.{1,2}$|file:)/.test(remote);

export function gitFinding(call: Invocation, state: GitState): Finding {
  const [action = "version", ...args] = afterFlags(call.args, GLOBAL_VALUED);
  const globals = call.args.slice(0, call.args.length - args.length - 1);
  const folder = globals.reduce(
    (cwd, arg, index) => (globals[index - 1] === "-C" ? pathFrom(cwd, arg) : cwd),
    call.cwd,
  );
  const text = args.join(" ");
  const plain =
    globals.every((arg, index) => /^(-C|-P|--no-\S+)$/.test(arg) || globals[index - 1] === "-C") &&
    !args.some((arg) => ESCAPES.test(arg)) &&
    !(action === "clone" && hasFlag(args, "-u", "-c")) &&
    !((action === "push" || FETCHES.has(action)) && args.some((arg) => arg.startsWith(UNKNOWN))) &&
    !(action === "rebase" && hasFlag(args, "-x"));
  const remotes = action === "push" || FETCHES.has(action) ? operandsOf(args, REMOTE_VALUED).slice(0, 1) : [];
  const base = { canonical: ["git", action, ...args], stem: 2, repository: { folder, remotes } };

  if (!isKnown(action)) return { ...base, concern: grave("What git would do is only known once the command runs.") };
  if (args[0] === "--help" || args[0] === "-h") return { ...base, readOnly: true };
  if (READS.has(action) || LISTINGS.get(action)?.test(text)) return { ...base, readOnly: plain, familiar: plain };
  if (action === "push") return { ...base, familiar: plain, outside: true, concern: pushConcern(args, folder, state) };

  const discards = discardsOf(action, args, folder, call);
  if (action === "checkout" || action === "switch") state.branch = discards ? state.branch : operandsOf(args)[0];
  const familiar = plain && FAMILIAR.has(action);
  if (discards) {
    const reason = discards.untracked ? "It deletes files that git does not track." : DISCARDS;
    return { ...base, familiar, discards, concern: grave(reason) };
  }
  const [loses, loss] = LOSSES.get(action) ?? [];
  if (loses?.test(text)) return { ...base, familiar, concern: grave(loss!) };
  if (MOVES_DEFAULT_BRANCH.test(`${action} ${text}`))
    return { ...base, familiar, concern: grave("It moves the default branch, whatever commits that leaves behind.") };
  if (!FETCHES.get(action)?.test(text) || isPath(remotes[0] ?? "")) return { ...base, familiar };

  // A refspec with a destination overwrites a local branch, and a URL may lead anywhere.
  const onlyLooks = /^(fetch|ls-remote|remote)$/.test(action) && !operandsOf(args).some((word) => word.includes(":"));
  const level = onlyLooks || action === "pull" || action === "submodule" ? routine : grave;
  const concern = level("It reaches a remote with your git credentials.");
  return { ...base, familiar: plain, outside: true, readOnly: plain && onlyLooks, concern };
}

function discardsOf(action: string, args: string[], folder: string, { feeds }: Invocation): Finding["discards"] {
  const all = { paths: [] };
  switch (action) {
    case "reset":
      return args.some((arg) => /^--ha(rd?)?$/.test(arg)) ? all : undefined;
    case "restore":
      if (hasFlag(args, "-S", "--staged") && !hasFlag(args, "-W", "--worktree")) return undefined;
      return { paths: operandsOf(args, ["-s", "--source"]) };
    case "switch":
      return hasFlag(args, "-f", "--force", "--discard-changes") ? all : undefined;
    case "clean":
      if (hasFlag(args, "-n", "--dry-run")) return undefined;
      return { paths: operandsOf(args, ["-e", "--exclude"]), untracked: true, ignored: hasFlag(args, "-x", "-X") };
    case "apply":
      return hasFlag(args, "-R", "--reverse") && feeds.some((feed) => feed.name === "git") ? all : undefined;
    case "checkout": {
      const dashes = args.indexOf("--");
      if (dashes >= 0 && dashes < args.length - 1) return { paths: args.slice(dashes + 1) };
      const operands = operandsOf(args);
      if (hasFlag(args, "-f", "--force", "--pathspec-from-file")) return all;
      if (hasFlag(args, "-b", "-B", "-t", "--orphan", "--track", "--detach")) return undefined;
      if (operands.length > 1 || hasFlag(args, "-p", "--patch", "--ours", "--theirs")) return { paths: operands };
      // One word is a branch, unless it looks like a path or is one.
      const [word = "-"] = operands;
      const listed = !isKnown(word) && feeds.some((feed) => /ls-files|--name-only|^status/.test(feed.args.join(" ")));
      const path =
        /^[.:]|[*/]$|\.(?!x$)[a-z]\w{0,6}$/i.test(word) || (isKnown(word) && existsSync(pathFrom(folder, word)));
      return listed || path ? { paths: operands } : undefined;
    }
    default:
      return undefined;
  }
}

function pushConcern(args: string[], folder: string, state: GitState): Finding["concern"] {
  const [remote = "origin", ...refspecs] = operandsOf(args, REMOTE_VALUED);
  const forced = hasFlag(args, "-f", "--force", "--force-with-lease", "--mirror");
  const deletes = hasFlag(args, "-d", "--delete", "--prune");
  const overwritten = (refspecs.length > 0 ? refspecs : ["HEAD"]).filter(
    (spec) => forced || deletes || /^[+:]/.test(spec),
  );
  if (overwritten.length === 0 || hasFlag(args, "-n", "--dry-run")) {
    // Where a value is unknown, so is whether it forces.
    const named = /^[\w.-]+$/.test(remote) && refspecs.every(isKnown);
    return (named ? routine : grave)("It pushes to a remote with your git credentials.");
  }
  const { current, defaults } = branchesAt(folder, remote);
  const everything = hasFlag(args, "--all", "--branches", "--mirror");
  const onlyTags = refspecs.length === 0 && hasFlag(args, "--tags");
  const branches = overwritten
    .map((spec) => spec.replace(/^\+?(.*:)?(refs\/)?(heads\/)?/, ""))
    .map((name) => (name === "HEAD" || name === "@" ? (state.branch ?? current) : name));
  const hit = everything || branches.includes("*") ? defaults[0] : defaults.find((name) => branches.includes(name));
  if (hit && !onlyTags)
    return hardline(`It would ${forced || !deletes ? "force-push" : "delete"} the default branch, ${hit}.`);
  return grave("It overwrites or deletes history on a remote.");
}
