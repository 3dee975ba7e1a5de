// The one definition of what commands may do with each path. Bubblewrap's mounts, Seatbelt's profile and `accessTo` follow it.
import { join, resolve } from "node:path";
import { expandHome, isWithin } from "../../base/files.ts";
import { shortHash } from "../../base/ids.ts";
import type { Boundary, Env, Places } from "../../plugin/services.ts";
import type { Settings } from "../../plugin/settings.ts";
import { CREDENTIALS, STARTUP_FILES } from "./known-paths.ts";
import { targetOf } from "./look.ts";
import { gitControls, outerGitFolder } from "./repositories.ts";

export type Access = ReturnType<Boundary["accessTo"]>;

/** The rule for the nearest enclosing path decides. There is always one for the root. */
export type Rules = Map<string, Access>;

export interface Layout {
  rules: Rules;
  /** The workspace, and the folders that count as part of it. */
  trees: string[];
  temporary: string[];
  /** Git's hook folders. They are read-only whether or not they exist yet. */
  hooks: Set<string>;
  /** Git's config files. Commands may write them, and a change that would run something is put back. */
  configs: Set<string>;
  /** This workspace's package caches. */
  caches: string;
}

export interface BoundaryParts {
  places: Places;
  env: Env;
  settings(): Settings;
  /** Commands may read the session's saved output, although the rest of the home is hidden. */
  blobFolder: string;
  /** The workspace and the added folders are read-only, and no command leaves the sandbox. */
  readOnly?: boolean;
}

/** Nothing puts back what a file tool writes, so these are closed to file tools in every repository. */
const GIT_CONTROL = /\/\.git(\/(modules|worktrees)\/.+)?\/(hooks(\/|$)|(config|config\.worktree|commondir)$)|\/\.git$/i;
/** The sandbox has its own processes and shared memory. Those outside hold keys. */
const OF_OTHER_PROCESSES = /^\/proc\/(kcore|\d+\/(task\/\d+\/)?(environ|mem|cmdline|fd))(\/|$)/;

export function accessUnder(rules: Rules, path: string): Access {
  for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) {
    const access = rules.get(path.slice(0, end));
    if (access) return access;
  }
  return rules.get("/")!;
}

export type LiveBoundary = ReturnType<typeof createBoundary>;

export function createBoundary({ places, env, settings, blobFolder, readOnly }: BoundaryParts) {
  const { workspace, home, userHome, readable, repository } = places;
  const inTrees = readOnly ? "read" : "write";
  const granted = new Map<string, string>();
  let latest: { settings: Settings; layout: Layout } | undefined;

  const absolute = (path: string) => resolve(workspace, expandHome(path, userHome));
  const real = (path: string) => targetOf(path) ?? path;
  const inUserHome = (name: string) => real(`${userHome}/${name}`);

  /** Links are followed once a session, so that a command cannot widen a grant by putting a link in its place. */
  function grant(path: string): string {
    if (!granted.has(path)) granted.set(path, real(absolute(path)));
    return granted.get(path)!;
  }

  function survey({ permissions, sandbox }: Settings): Layout {
    const rules: Rules = new Map();
    const set = (access: Access, paths: string[]) => paths.forEach((path) => rules.set(path, access));
    const isWritable = (path: string) => accessUnder(rules, path) === "write";
    const trees = [workspace, ...permissions.add_dirs.map(grant)];
    const temporary = [grant("/tmp"), grant(env.TMPDIR || "/tmp")];
    const caches = join(real(join(home, "cache")), "packages", shortHash(repository ?? workspace));

    /** Makes read-only what would be writable only through a folder above it. */
    const seal = (paths: string[]) =>
      set(
        "read",
        paths.filter((path) => isWritable(path) && !rules.has(path)),
      );
    const mayOpen = (path: string) => accessUnder(rules, path) !== "hidden" || isWithin(path, home);
    const outerGitFolders = trees.flatMap((tree) => outerGitFolder(tree) ?? []);
    const scratch = temporary.filter((path) => path !== "/");

    // For the same path, the later rule wins.
    set("read", ["/", "/sys", "/run/media"]);
    set("hidden", ["/run", ...CREDENTIALS.map(inUserHome)]);
    set("write", scratch);
    set(inTrees, trees);
    set(inTrees, outerGitFolders.filter(mayOpen));
    seal(STARTUP_FILES.map(inUserHome));
    set("write", sandbox.writable.map(grant));
    seal(places.guarded ?? []);
    set("hidden", [home]);
    set("read", [join(home, "skills"), join(home, "plugins"), blobFolder, caches]);
    if (readable) set("read", [readable]);
    if (repository) set("read", [join(repository, "objects")]);
    set("write", [join(caches, "shared"), join(caches, "cargo")]);
    set("hidden", sandbox.hidden.map(absolute).map(real));

    const { hooks, configs } = gitControls(trees, isWritable);
    seal([...hooks]);
    return { rules, trees, temporary, hooks, configs, caches };
  }

  /** Looks at the disk again. */
  function refresh(): Layout {
    latest = { settings: settings(), layout: survey(settings()) };
    return latest.layout;
  }

  const layout = () => (latest?.settings === settings() ? latest.layout : refresh());

  function accessTo(path: string): Access {
    if (path === "/dev/null") return "write";
    if (OF_OTHER_PROCESSES.test(path)) return "hidden";
    const { rules, configs } = layout();
    const access = accessUnder(rules, path);
    return access === "write" && (configs.has(path) || GIT_CONTROL.test(path)) ? "read" : access;
  }

  return { accessTo, layout, refresh };
}
