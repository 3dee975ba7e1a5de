// Makes a commit from a draft index. Git runs in the sandbox, like any command, and so do the project's hooks and filters.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../../base/errors.ts";
import { randomId } from "../../../base/ids.ts";
import { inert, shellQuote, tail } from "../../../base/text.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";

/** A file as it would be checked out. `undefined` is no file. */
export type Content = { mode: string; bytes: Buffer } | undefined;
export const LINK_MODE = "120000";

/** The draft starts as HEAD. */
type Index = "draft" | "user";

/** Names are raw, and relative to the workspace. */
export interface Repository {
  /** It is neither ignored nor in a submodule. */
  owns(name: string): Promise<boolean>;
  read(index: Index, name: string): Promise<Content>;
  /** Stores the content, and gives its line for `update`. */
  entry(name: string, content: Content): Promise<string>;
  update(index: Index, entries: string[]): Promise<unknown>;
  commit(message: string): Promise<string>;
}

const MERGE_IN_PROGRESS =
  "for each in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD; do git rev-parse -q --verify $each; done; git ls-files --unmerged :/";

/** A raw path as one word of bash. */
const word = (raw: string) =>
  `$'${raw.replace(/[^\w./-]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`)}'`;

const readable = (output: Buffer) => tail(inert(output.toString()).trim(), 8000);

export async function withRepository<Value>(
  { exec, places, session }: PluginApi,
  signal: AbortSignal,
  work: (repository: Repository) => Promise<Value>,
): Promise<Value> {
  async function run(command: string, stoppable = true): Promise<Buffer> {
    const chunks: Buffer[] = [];
    const onOutput = (chunk: Buffer) => void chunks.push(Buffer.from(chunk));
    const { exitCode } = await exec.run({
      command,
      cwd: places.workspace,
      signal: stoppable ? signal : undefined,
      onOutput,
    });
    if (exitCode !== 0) throw new UserError(`git failed:\n${readable(Buffer.concat(chunks))}`);
    return Buffer.concat(chunks);
  }

  // Commands can read the inbox but not tamper with it, and only they write to the scratch folder.
  const inbox = join(session.blobs.folder, `commit-${randomId()}`);
  const scratch = shellQuote((await run("mktemp -d")).toString().trim());
  const using = (index: Index) => (index === "draft" ? `GIT_INDEX_FILE=${scratch}/index git` : "git");
  /** Standard output alone, unless the command fails. */
  const query = (command: string) => run(`{ ${command}; } 2>${scratch}/errors || { cat ${scratch}/errors; false; }`);
  const answer = async (command: string) => (await query(command)).toString("latin1").replace(/\n$/, "");

  /** A command line takes neither any byte nor any length. */
  function file(bytes: Buffer): string {
    const path = join(inbox, randomId());
    writeFileSync(path, bytes);
    return shellQuote(path);
  }

  try {
    mkdirSync(inbox, { recursive: true, mode: 0o700 });
    const top = await answer("git rev-parse --show-toplevel");
    const prefix = await answer("git rev-parse --show-prefix");
    if (await answer(MERGE_IN_PROGRESS))
      throw new UserError("Nothing was committed: a merge is under way. Leave that commit to the user.");
    await query(`${using("draft")} read-tree $(git rev-parse -q --verify HEAD || echo --empty)`);
    return await work({
      async owns(name) {
        const folder = word(`./${dirname(name)}`);
        const itsTop = await answer(`git -C ${folder} rev-parse --show-toplevel || true`);
        // `check-ignore` exits with 1 for a path that is not ignored.
        return (
          (!itsTop || itsTop === top) && (await answer(`git check-ignore -q ${word(`./${name}`)}; echo $?`)) === "1"
        );
      },
      async read(index, name) {
        const listing = await answer(`${using(index)} --literal-pathspecs ls-files --stage -z -- ${word(name)}`);
        const [, mode, blob, listed] = /^(1[02]0\d+) (\w+) 0\t([^\0]*)/.exec(listing) ?? [];
        if (!mode || listed !== name) return undefined;
        const how = mode === LINK_MODE ? "blob" : `--filters --path=${word(prefix + name)}`;
        return { mode, bytes: await query(`git cat-file ${how} ${blob}`) };
      },
      async entry(name, content) {
        const how = content?.mode === LINK_MODE ? "--no-filters" : `--path=${word(name)}`;
        const blob = await answer(`git hash-object -w ${how} --stdin <${content ? file(content.bytes) : "/dev/null"}`);
        return `${content?.mode ?? 0} ${blob}\t${prefix}${name}\0`;
      },
      update: (index, entries) =>
        run(`${using(index)} update-index -z --index-info <${file(Buffer.from(entries.join(""), "latin1"))}`, false),
      commit: async (message) => readable(await run(`${using("draft")} commit -F ${file(Buffer.from(message))}`)),
    });
  } finally {
    rmSync(inbox, { recursive: true, force: true });
    await run(`rm -rf ${scratch}`, false);
  }
}
