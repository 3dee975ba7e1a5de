// Where a task starts from and where its branch goes: the user's repository, or snaffle's own clone of a URL.
// A repository gains objects and new branches. Its checkout, index, HEAD and other branches stay as they are.
import { existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { UserError } from "../../base/errors.ts";
import { locate, readText } from "../../base/files.ts";
import { asRaw, asText, FETCHING, type Git, namesIn } from "../../base/git.ts";
import { randomId } from "../../base/ids.ts";
import type { Places } from "../../plugin/services.ts";
import { keyOf, slug, type Task } from "../tasks.ts";
import { type Extras, findExtras } from "./extras.ts";
import { makeGitFolder, NO_SETTINGS } from "./git.ts";

export type Repository = Awaited<ReturnType<typeof openRepository>>;

export interface Start {
  repository: Repository;
  commit: string;
  /** The task's folder, from the top of the repository. */
  prefix: string;
  extras?: Extras;
}

const isHash = (revision: string) => /^[\da-f]{40}$/.test(revision);

async function openRepository(plainGit: Git, folder: string, places: Places) {
  const git: Git = (args, options) => plainGit(args, { ...options, env: { GIT_DIR: folder, ...options?.env } });
  const ask = async (args: string[], options?: Parameters<Git>[1]) => asText(await git(args, options)).trim();
  const settings = new Map(
    namesIn(asText(await git(["config", "--list", "-z"]))).map((entry) => entry.split("\n", 2) as [string, string]),
  );
  const ignoreFile = settings.get("core.excludesfile");
  const [name, email] = [settings.get("user.name") || "snaffle", settings.get("user.email") || "snaffle@localhost"];
  const author = {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
  };
  const resolve = (revision: string) => ask(["rev-parse", "--verify", "--quiet", revision]).catch(() => undefined);

  return {
    folder,
    ask,
    resolve,
    origin: settings.get("remote.origin.url"),
    /** What a checkout's git folder needs in order to use this one's objects, and to ignore what the user ignores. */
    files: {
      config: `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${settings.get("extensions.objectformat") ?? "sha1"}\n`,
      shallow: readText(join(folder, "shallow")),
      "info/exclude": [ignoreFile && readText(locate(ignoreFile, places)), readText(join(folder, "info/exclude"))].join(
        "\n",
      ),
    },

    /** The tree that these patches, in order, make of a commit. */
    async treeAfter(commit: string, patches: string[]): Promise<string> {
      const env = { ...NO_SETTINGS, GIT_INDEX_FILE: join(folder, `snaffle-${randomId()}.index`) };
      try {
        await git(["read-tree", commit], { env });
        for (const input of patches) await git(["apply", "--cached", "--whitespace=nowarn"], { env, input });
        return await ask(["write-tree"], { env });
      } finally {
        rmSync(env.GIT_INDEX_FILE, { force: true });
      }
    },

    /** Commits a tree on a new branch, and gives its name. A name that is taken gets a number. */
    async addBranch(wanted: string, parent: string, tree: string, message: string): Promise<string> {
      const input = asRaw(message.replaceAll("\0", ""));
      const commit = await ask(["commit-tree", "-p", parent, tree], { env: author, input });
      for (let number = 1; ; number++) {
        const branch = number > 1 ? `${wanted}-${number}` : wanted;
        try {
          return await git(["update-ref", `refs/heads/${branch}`, commit, ""]).then(() => branch);
        } catch (error) {
          const taken = await resolve(`refs/heads/${branch}`);
          // A run that was killed just after making it.
          if (taken && (await ask(["rev-parse", `${taken}^{tree}`, `${taken}^@`])) === `${tree}\n${parent}`)
            return branch;
          if (taken) continue;
          // A branch called `snaffle` leaves no room for any below it.
          if (!wanted.includes("/")) throw error;
          [wanted, number] = [wanted.replaceAll("/", "-"), 0];
        }
      }
    },
  };
}

/** Gives the function that finds where a task starts. It asks git each question once. */
export function findStarts(git: Git, places: Places) {
  const known = new Map<string, Promise<unknown>>();
  function remember<Value>(key: unknown[], find: () => Promise<Value>): Promise<Value> {
    const name = key.join("\0");
    if (!known.has(name))
      known.set(
        name,
        find().catch((error: unknown) => (known.delete(name), Promise.reject(error))),
      );
    return known.get(name) as Promise<Value>;
  }
  const open = (folder: string) => remember([folder], () => openRepository(git, folder, places));

  async function inWorkspace(cwd: string, named: string | undefined): Promise<Start> {
    const revision = named ?? "HEAD";
    if (!existsSync(`${cwd}/`)) throw new UserError(`The workspace ${cwd} is not a folder.`);
    const found = await git(
      ["rev-parse", "--path-format=absolute", "--git-common-dir", "--is-inside-work-tree", "--show-prefix"],
      {
        cwd,
      },
    ).catch((error: Error) => {
      throw new UserError(
        `A task needs a git repository, and none opens at ${cwd} (${error.message}). Run git init there and commit, or name another workspace.`,
      );
    });
    const find = async (name: string) => (await git(["rev-parse", "--verify", name], { cwd })).trim();
    const commit = await find(`${revision}^{commit}`).catch(() => {
      throw new UserError(named ? `${cwd} has no commit "${named}".` : `${cwd} has no commit yet. Make one.`);
    });
    const [folder, hasFiles, prefix] = asText(found).split("\n") as [string, string, string];
    // The task would find it empty and, if git ignores it, all its work would be dropped.
    if (prefix && !(await find(`${commit}:${prefix}`).catch(() => "")))
      throw new UserError(
        `The workspace ${cwd} is not in commit ${commit.slice(0, 10)}. Commit it, or run git init there.`,
      );
    const top = join(cwd, prefix.replace(/[^/]+/g, ".."));
    // What is installed there suits HEAD, and maybe no other commit.
    const extras =
      !named && hasFiles === "true" ? await remember([top, "extras"], () => findExtras(git, top)) : undefined;
    return { repository: await open(folder), commit, prefix, extras };
  }

  async function atUrl(url: string, revision: string): Promise<Start> {
    const folder = join(places.home, "repositories", `${slug(basename(url, ".git"))}-${keyOf(url)}.git`);
    if (!existsSync(join(folder, "config"))) makeGitFolder(folder, { config: "[core]\nbare = true\n" });
    const repository = await open(folder);
    const ref = `refs/fetched/${keyOf(revision)}`;
    const fetched = () => repository.resolve(`${ref}^{commit}`);
    const had = async () => (isHash(revision) ? fetched() : undefined);
    if (!(await had()))
      await repository
        .ask(["fetch", "--quiet", "--no-tags", "--", url, `+${revision}:${ref}`], { env: FETCHING })
        .catch(async (error: Error) => {
          // Another worker on this machine may have been quicker.
          if (!(await had()))
            throw new UserError(
              `Cannot fetch ${revision} from ${url}. It takes a branch, a tag or a whole hash. ${error.message}`,
            );
        });
    return { repository, commit: (await fetched())!, prefix: "" };
  }

  return ({ workspace, repo, commit }: Pick<Task, "workspace" | "repo" | "commit">): Promise<Start> =>
    remember([workspace, repo, commit], () => (repo ? atUrl(repo, commit ?? "HEAD") : inWorkspace(workspace!, commit)));
}
