// Which files git holds the raw bytes of. There may be hundreds of thousands, so patterns do the work on whole texts,
// and no object is kept for a file.
import { PassThrough } from "node:stream";
import { git, indexOf } from "./git.ts";
import { AT_ONCE, type Run } from "./programs.ts";

/** Files whose bytes an attribute may change without changing their size are left out. */
const LIST = ["ls-files", "--stage", "--debug", "-z", "--", ":(attr:!filter !ident !working-tree-encoding)"];
/** Its times end in nanoseconds. */
const INDEX_ENTRY =
  /(\d+) (\w+) (\d)\t[^\0]*\0 +ctime: (\d+):(\d*?)\d{1,6}\s+mtime: (\d+):(\d*?)\d{1,6}\s+dev: \d+\s+ino: (\d+)\s+uid: \d+\s+gid: \d+\s+size: (\d+).*\n/g;
/** More than an entry has after its path. */
const ENTRY_TAIL = 200;
/** The blob, the file's stamp, its mode and its stage. */
const QUESTION = "$2 $9-$8-$4-$5-$6-$7 $1 $3\n";
const ASK = ["cat-file", "--buffer", "--batch-check=%(objectsize)-git-%(objectname) %(rest)"];
/** The answer for a plain file whose size is its blob's. That is not so where line endings were converted. */
const RAW_BLOB = /^(\d+)-git-\w+ \1-(\d+)-(\d+)-(\d*)-\S+ 100\d+ 0\n/gm;

/** A line for each entry of the index, in several texts: a borrowed copy, and then what `QUESTION` adds. */
async function askAboutIndex(run: Run): Promise<string[]> {
  const inputs = Array.from({ length: AT_ONCE }, () => new PassThrough());
  const answers = Promise.all(inputs.map(async (input) => (await git(run, ASK, input)).output.toString("latin1")));
  let [rest, asked] = ["", 0];
  const ask = (entries: string) => inputs[asked++ % AT_ONCE]!.write(entries.replace(INDEX_ENTRY, QUESTION));
  const listed = git(run, LIST, "", (chunk) => {
    rest += chunk.toString("latin1");
    const pathEnd = rest.lastIndexOf("\0", rest.length - ENTRY_TAIL);
    const end = pathEnd < 0 ? 0 : rest.indexOf("\n", rest.indexOf("size", pathEnd)) + 1;
    ask(rest.slice(0, end));
    rest = rest.slice(end);
  })
    .then(({ ok }) => ok && ask(rest))
    .finally(() => inputs.forEach((input) => input.end()));
  return (await Promise.all([answers, listed]))[0];
}

/** Gives a file a borrowed copy by its stamp, if it is as the index saw it. */
export type Borrow = (stamp: string) => string | undefined;

export async function borrowFromGit(run: Run, workspace: string): Promise<Borrow | undefined> {
  const index = indexOf(workspace);
  if (!index) return undefined;
  const texts = await askAboutIndex(run);
  /** By inode: where its line starts, and in which text. */
  const lines = new Map<number, number>();
  for (const [which, text] of texts.entries()) {
    for (let found; (found = RAW_BLOB.exec(text));) {
      // Git itself does not trust an entry as young as the index.
      const isOlder = Number(found[3]) * 1000 + Number(found[4]) + 1 <= index.mtimeMs;
      if (isOlder) lines.set(Number(found[2]) | 0, found.index * AT_ONCE + which);
    }
  }

  function borrow(stamp: string): string | undefined {
    const line = lines.get(parseInt(stamp.slice(stamp.indexOf("-") + 1)) | 0);
    if (line === undefined) return undefined;
    const [text, start] = [texts[line % AT_ONCE]!, Math.floor(line / AT_ONCE)];
    const end = text.indexOf(" ", start);
    return text.slice(end + 1, text.indexOf(" ", end + 1)) === stamp ? text.slice(start, end) : undefined;
  }
  return lines.size > 0 ? borrow : undefined;
}
