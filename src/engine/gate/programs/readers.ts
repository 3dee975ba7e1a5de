// Programs that change nothing.
import { type Invocation, isKnown, operandsOf, setOf, tableOf, UNKNOWN } from "../shell/invocation.ts";

/** Their arguments are text or belong to the shell, and name no file. */
export const TEXT_ONLY =
  setOf(`echo printf : true false exit return break continue sleep seq expr basename dirname tr pwd
  whoami id uname nproc uptime which type command wait shift local export unset set read yes`);

/** They show what is in the files that they are given. */
export const SHOWS_CONTENT = setOf(`cat head tail less more bat nl tac rev cut paste join comm fold fmt column expand od
  xxd hexdump strings base64 sort uniq diff cmp grep egrep fgrep rg ag sed awk gawk jq yq zcat`);

const ALWAYS =
  setOf(`cat head tail nl tac rev cut paste join comm fold fmt column expand od hexdump strings diff cmp grep
  egrep fgrep jq zcat ls wc stat du df readlink realpath cd pushd popd md5sum sha1sum sha256sum sha512sum shasum
  cksum pgrep free groups locale tty`);

/** Each with the arguments that make it write, or start a program. */
const UNLESS = tableOf({
  find: /^-(delete|fprint|fls)/,
  "fd fdfind": /^(-\w*[xX]|--exec)/,
  rg: /^--(pre|hostname-bin)/,
  sort: /^(-\w*o|--(o|com))/,
  "tree base64": /^(-\w*[oR]|--output)/,
  yq: /^(-\w*[is]|--(in-?place|split))/,
  date: /^(-[a-z]*s|--set|\d)/,
  file: /^(-\w*C|--compile)/,
  printf: /^-v/,
  // A subscript in a variable's name is arithmetic, which can run commands.
  "test [": /^-v$/,
  "read unset local export wait": /^[^=]*[[\0]|^-\w*[inp]/,
  ps: /^\w*e/,
  "awk gawk": /system|getline|ENVIRON|@|\|(?!\|)(?<!\|\|)|\bprintf?\b[^;}]*>|^-(?![Fv])/,
});

/** Addresses, then printing, deleting, quitting, or substituting without a `w` or `e` flag. */
const SED_COMMAND =
  /(?:(?:\d+|\$|\/(?:\\.|[^/\\])*\/)(?:,(?:\+?\d+|\$|\/(?:\\.|[^/\\])*\/))?)? ?!?(?:[pdq={}]|s([/|#,])(?:\\.|(?!\1)[^\\])*\1(?:\\.|(?!\1)[^\\])*\1[gipI\d]*)/g;
const VERSIONED = /^(node|npm|python[\d.]*|pip3?|go|cargo|rustc|ruby|java|gcc|clang|make|bash|gh|docker)$/;

const LONGEST_PROGRAM = 2000;

/** An unknown word, or a file that a glob finds, could be any flag. */
const mayBeFlag = (arg: string, index: number, args: string[]) =>
  arg.startsWith(UNKNOWN) ||
  (arg.startsWith("-") && !isKnown(arg)) ||
  (/^[*?[]/.test(arg) && !/^-(i?name|i?path|g|-glob|I|P)$/.test(args[index - 1] ?? ""));

export function onlyReads({ name, args }: Invocation): boolean {
  const forbidden = UNLESS.get(name);
  const checked = name === "printf" ? args.slice(0, 1) : args;
  if (forbidden)
    return !checked.some(
      (arg, index) =>
        arg.length > LONGEST_PROGRAM ||
        forbidden.test(arg) ||
        mayBeFlag(arg, index, args) ||
        (name.endsWith("awk") && !isKnown(arg)),
    );
  if (name === "" || TEXT_ONLY.has(name) || ALWAYS.has(name)) return true;
  if (name === "uniq" || name === "xxd") return operandsOf(args).length < 2 && !args.some((arg) => /[\0*?[]/.test(arg));
  if (name === "sed") {
    const scripts = args.filter((_, index) => args[index - 1] === "-e");
    return (
      args.every((arg) => !arg.startsWith("-") || /^-[nErsuz]+$|^-e$/.test(arg)) &&
      !args.some(mayBeFlag) &&
      (scripts.length > 0 ? scripts : operandsOf(args).slice(0, 1)).every(
        (script) =>
          script.length < LONGEST_PROGRAM && isKnown(script) && /^[;\s]*$/.test(script.replace(SED_COMMAND, "")),
      )
    );
  }
  return VERSIONED.test(name) && args.length === 1 && args[0] === (name === "go" ? "version" : "--version");
}
