// The files that a command plainly names, and what it does to them.
import { basename } from "node:path";
import { type Concern, grave, hardline } from "../concern.ts";
import type { Terrain } from "../paths.ts";
import {
  hasFlag,
  type Invocation,
  type NamedPath,
  operandsOf,
  pathFrom,
  setOf,
  UNKNOWN,
  valueOf,
} from "../shell/invocation.ts";
import { foundBy } from "../shell/wrappers.ts";
import { DEVICE } from "./dangers.ts";
import { SHOWS_CONTENT, TEXT_ONLY } from "./readers.ts";
import { historyLossOf, removalOf, wipeOf } from "./removal.ts";
import { PATTERN_VALUED, searchLeakOf } from "./searches.ts";

/** They change each file that they are given. */
export const CHANGES = setOf("rm unlink rmdir touch tee truncate mkdir shred mv");
/** They read all but their last operand, and write that one. */
export const COPIES = setOf("cp install rsync scp ln");
/** Their first operand is a pattern or a program. */
const PATTERN_FIRST = setOf("grep egrep fgrep rg ag sed awk gawk jq yq");
const STREAM = /^\/dev\/(null|zero|u?random|tty|std(in|out|err)|fd\/\d+)$/;

export function namedPaths(call: Invocation): NamedPath[] {
  const { name, args, cwd } = call;
  const as = (use: NamedPath["use"], words: string[]) => words.map((word) => ({ use, path: pathFrom(cwd, word) }));
  const values = (pattern: RegExp) => args.flatMap((arg) => pattern.exec(arg)?.[1] ?? []);

  function fromArguments(): NamedPath[] {
    if (TEXT_ONLY.has(name) || (call.wraps && name !== "find")) return [];
    const operands = operandsOf(
      args,
      PATTERN_FIRST.has(name) ? PATTERN_VALUED.filter((flag) => name !== "jq" || flag !== "-e") : [],
    );
    if (
      PATTERN_FIRST.has(name) &&
      !(name !== "jq" && hasFlag(args, "-e", "--regexp")) &&
      !hasFlag(args, "-f", "--files")
    )
      operands.shift();
    const inPlace = /^(sed|perl|yq)$/.test(name) && args.some((arg) => /^(-[a-zA-Z]*i|--in-?place)/.test(arg));
    if (inPlace || CHANGES.has(name)) return as("write", operands);
    if (SHOWS_CONTENT.has(name)) {
      const quiet = name.endsWith("grep") && hasFlag(args, "-q", "-c", "-l", "-L");
      return as(quiet ? "touch" : "show", operands);
    }
    if (COPIES.has(name)) {
      const given = name === "rsync" ? operandsOf(args, ["--exclude", "--include", "-e"]) : operands;
      const folder = name === "rsync" ? undefined : valueOf(args, "-t", "--target-directory");
      // A symbolic link's target is read from the link's folder.
      if (name === "ln" && !folder && given.length === 2 && hasFlag(args, "-s") && !hasFlag(args, "-r", "--relative"))
        given[0] = given[0]!.replace(/^(?=\.\.?(\/|$))/, () => given[1]!.replace(/[^/]*$/, ""));
      return [...as("show", folder ? given : given.slice(0, -1)), ...as("write", folder ? [folder] : given.slice(-1))];
    }
    if (name === "dd") return [...as("show", values(/^if=(.+)/)), ...as("write", values(/^of=(.+)/))];
    if (name === "find") return as("touch", foundBy(call));
    const output =
      name === "curl" ? valueOf(args, "-o", "--output") : name === "wget" ? valueOf(args, "-O") : undefined;
    const sent =
      name === "git" && /^(show|diff|blame)$/.test(args[0] ?? "")
        ? []
        : args.filter((_, index) => /^(-T|--upload-file|--(body|notes)-file|-F)$/.test(args[index - 1] ?? ""));
    return [
      ...as(
        "touch",
        operands.concat(values(/^--[\w-]+=(.+)/)).filter((word) => !word.includes("\n")),
      ),
      ...as("show", values(/^(?:[\w-]+=)?@(.+)/).concat(sent)),
      ...as("write", output ? [output] : []),
    ];
  }
  return call.redirects.concat(fromArguments()).filter(({ path }) => !STREAM.test(path));
}

const listsFiles = ({ name, args }: Invocation) => name === "find" || (name === "git" && args[0] === "ls-files");

export function fileDangerOf(call: Invocation, paths: NamedPath[], terrain: Terrain): Concern | undefined {
  const { name, args, cwd } = call;
  const device = paths.find(({ path, use }) => use === "write" && DEVICE.test(path));
  if (device) return hardline(`It would overwrite the disk ${device.path}.`);
  const operands = operandsOf(args);
  const firstWipe = (words: string[], verb: string) =>
    words.map((word) => wipeOf(word, cwd, terrain, verb)).find(Boolean);
  switch (name) {
    case "rm":
    case "unlink": {
      const recursive = hasFlag(args, "-r", "-R") || args.some((arg) => arg.startsWith("--r"));
      // `rm $(find ...)` is `find ... | xargs rm`.
      const lister = operands.includes(UNKNOWN) ? call.feeds.find(listsFiles) : undefined;
      const listed = lister && removalOf(call, lister.name === "find" ? foundBy(lister) : [UNKNOWN], true, terrain);
      return removalOf(call, operands, recursive, terrain) ?? listed ?? historyLossOf(operands, cwd);
    }
    case "truncate":
      return call.bulk ? removalOf(call, operandsOf(args, ["-s", "--size"]), false, terrain) : undefined;
    case "patch":
    case "tar": {
      const [source] = call.feeds.filter((feed) => feed.name === "git");
      const reverts =
        name === "patch"
          ? source && hasFlag(args, "-R", "--reverse") && !hasFlag(args, "--dry-run")
          : source?.args[0] === "archive" &&
            source.cwd === cwd &&
            /^-?\w*x/.test(args[0] ?? "") &&
            !hasFlag(args, "-C", "-O", "--directory");
      return reverts ? grave("It discards uncommitted changes.") : undefined;
    }
    case "rimraf":
    case "del-cli":
      return removalOf(call, operands, true, terrain);
    case "find":
      if (!args.includes("-delete") || args.includes("-empty")) return undefined;
      return removalOf(call, foundBy(call), true, terrain);
    case "rsync":
      if (!args.some((arg) => arg.startsWith("--del")) || hasFlag(args, "-n", "--dry-run")) return undefined;
      return removalOf(call, [`${operands.at(-1)}/`], true, terrain);
    case "mv":
      if (operands.at(-1) === "/dev/null") return grave("It moves files to /dev/null, which loses them.");
      return (
        firstWipe(
          operands.slice(0, -1).filter((word) => !word.endsWith("*") || word === "/*"),
          "move away",
        ) ?? historyLossOf(operands.slice(0, -1), cwd)
      );
    case "chmod":
    case "chown":
    case "chgrp":
      return hasFlag(args, "-R", "--recursive") ? firstWipe(operands.slice(1), "change every file in") : undefined;
    case "git": {
      // `git show HEAD:a.ts > a.ts` is a checkout by another name.
      const restored = args[0] === "show" ? operands.map((word) => word.slice(word.indexOf(":") + 1)) : [];
      const path = restored.find((word) =>
        call.redirects.some((to) => to.use === "write" && to.path === pathFrom(cwd, word)),
      );
      return path ? grave(`It discards uncommitted changes to ${basename(path)}.`) : undefined;
    }
    default:
      return searchLeakOf(call, paths, terrain);
  }
}
