// A large project's clean files are not copied: git has their bytes. Nothing here writes to the repository.
import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ifExists } from "../../../base/errors.ts";
import { readText, writeAtomically } from "../../../base/files.ts";
import type { Env } from "../../../plugin/services.ts";
import { MB, type Store } from "./store.ts";
import { sizeOf, stampOf, type Version } from "./version.ts";

const LOAN_FORMAT = 1;
const BORROWED = "-git-";
const PIN_BATCH_BYTES = 64 * MB;
/** Files whose bytes an attribute may change without changing their size. */
const UNCONVERTED = ":(attr:!filter !ident !working-tree-encoding)";
const INDEX_ENTRY =
  /100\d+ (\w+) 0\t([^\0]*)\0 +ctime: (\d+):(\d+)\s+mtime: (\d+):(\d+)\s+dev: \d+\s+ino: (\d+)\s+uid: \d+\s+gid: \d+\s+size: (\d+)/g;

/** The blob that a borrowed copy stands for. */
export const blobOf = (copy: string): string | undefined => copy.split(BORROWED)[1];

/** The top of the repository that holds `folder`, and its git directory. */
export function findRepository(folder: string): { top: string; gitDir: string } | undefined {
  const marker = join(folder, ".git");
  if (!existsSync(marker)) return folder === "/" ? undefined : findRepository(dirname(folder));
  const linked = /^gitdir: (.*)/.exec(readText(marker) ?? "")?.[1];
  return { top: folder, gitDir: linked ? resolve(folder, linked) : marker };
}

/** The commit that HEAD last moved to, by the reflog. */
export function headOf(workspace: string): string | undefined {
  const repository = findRepository(workspace);
  const reflog = repository && readText(join(repository.gitDir, "logs", "HEAD"))?.trimEnd();
  return reflog?.slice(reflog.lastIndexOf("\n") + 1).split(" ")[1];
}

/**
 * This runs outside the sandbox, in a repository that may be hostile. `ls-files` and `cat-file` run no hooks
 * or filters. What they could still start is a file monitor, and a partial clone's fetch.
 */
async function git(cwd: string, env: Env, args: string[], input = ""): Promise<Buffer> {
  const { execFile } = await import("node:child_process");
  const { HOME, XDG_CONFIG_HOME } = env;
  const PATH = env.PATH?.split(":")
    .filter((folder) => folder.startsWith("/") && !`${folder}/`.startsWith(`${cwd}/`))
    .join(":");
  const guarded = { PATH, HOME, XDG_CONFIG_HOME, GIT_ALLOW_PROTOCOL: "", GIT_NO_LAZY_FETCH: "1" };
  const flags = ["--no-pager", "--no-replace-objects", "--no-optional-locks", "-c", "core.fsmonitor="];
  const options = { cwd, env: guarded, encoding: "buffer", maxBuffer: Infinity, timeout: 60_000 } as const;
  // Whatever git could not give is copied, or reported as missing.
  return new Promise((done) => {
    const child = execFile("git", [...flags, ...args], options, (_error, output) => done(output));
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** A relative folder, then for each file in it whose raw bytes git holds: its name, its stamp, and the copy's name. */
type Loans = [folder: string, files: string[]];

async function listLoans(
  workspace: string,
  env: Env,
  indexWrittenAt: number,
  earlier: Iterable<Loans>,
): Promise<Loans[]> {
  const index = await git(workspace, env, ["ls-files", "--stage", "--debug", "-z", "--", UNCONVERTED]);
  const entries = [];
  for (const [, blob, path, ...fields] of index.toString("latin1").matchAll(INDEX_ENTRY)) {
    const [c, cNanos, m, mNanos, ino, size] = fields.map(Number) as [number, number, number, number, number, number];
    const stat = { size, ino, ctimeMs: c * 1e3 + cNanos / 1e6, mtimeMs: m * 1e3 + mNanos / 1e6 };
    // Git itself does not trust an entry as young as the index.
    if (stat.ctimeMs < indexWrittenAt)
      entries.push({ path: path!, stamp: stampOf(stat), copy: size + BORROWED + blob });
  }

  // Where line endings were converted, the blob's size is not the file's.
  const sound = new Set([...earlier].flatMap(([, files]) => files.filter((_, at) => at % 3 === 2)));
  const doubtful = entries.filter(({ copy }) => !sound.has(copy));
  const asked = doubtful.map(({ copy }) => `${blobOf(copy)}\n`).join("");
  const format = `--batch-check=%(objectsize)${BORROWED}%(objectname)`;
  for (const copy of (await git(workspace, env, ["cat-file", "--buffer", format], asked)).toString().split("\n"))
    sound.add(copy);

  const folders = new Map<string, string[]>();
  for (const { path, stamp, copy } of entries.filter((entry) => sound.has(entry.copy))) {
    if (!folders.has(dirname(path))) folders.set(dirname(path), []);
    folders.get(dirname(path))!.push(basename(path), stamp, copy);
  }
  return [...folders];
}

/** The answer is kept for as long as the index stays as it is. */
export async function loans(store: Store, env: Env): Promise<Iterable<Loans>> {
  const repository = findRepository(store.workspace);
  const index = repository && statSync(join(repository.gitDir, "index"), { throwIfNoEntry: false });
  if (!index) return [];
  const cache = join(store.folder, `loans-${LOAN_FORMAT}`);
  const [stamp, ...lines] = ifExists(() => readFileSync(cache, "latin1"))?.split("\n") ?? [];
  if (stamp === stampOf(index)) return parseLoans(lines);
  const fresh = await listLoans(store.workspace, env, index.mtimeMs, parseLoans(lines));
  const text = [stampOf(index), ...fresh.map((each) => JSON.stringify(each))].join("\n");
  if (fresh.length > 0) writeAtomically(cache, Buffer.from(text, "latin1"), 0o600);
  return fresh;
}

function* parseLoans(lines: string[]): Generator<Loans> {
  for (const line of lines) yield JSON.parse(line) as Loans;
}

/** Takes borrowed bytes into the store, where neither `git gc` nor a rewritten history can remove them. */
export async function pin(store: Store, env: Env, versions: (Version | undefined)[], room = Infinity): Promise<void> {
  const borrowed = new Set(versions.flatMap((version) => (version?.copy && blobOf(version.copy) ? version.copy : [])));
  const wanted = [...borrowed].filter((copy) => !store.has(copy) && (room -= sizeOf(copy)) >= 0);
  while (wanted.length > 0) {
    const batch: string[] = [];
    for (let bytes = 0; wanted.length > 0 && bytes < PIN_BATCH_BYTES; bytes += sizeOf(batch.at(-1)!))
      batch.push(wanted.pop()!);
    const asked = batch.map((copy) => `${blobOf(copy)}\n`).join("");
    const output = await git(store.workspace, env, ["cat-file", "--buffer", "--batch=%(objectsize)"], asked);
    let at = 0;
    for (const copy of batch) {
      const start = output.indexOf("\n", at) + 1;
      if (start === 0) break;
      const found = output.toString("latin1", at, start - 1) === String(sizeOf(copy));
      at = found ? start + sizeOf(copy) + 1 : start;
      if (found) store.put(copy, output.subarray(start, at - 1));
    }
  }
}
