// A layout that allows less than the session's own.
import { dirname, join } from "node:path";
import { isWithin } from "../../base/files.ts";
import type { Env, Limits, Places } from "../../plugin/services.ts";
import { type Access, accessUnder, type Layout, type Rules } from "./boundary.ts";
import { targetOf } from "./look.ts";

const realOnes = (paths: string[]) => paths.flatMap((path) => targetOf(path) ?? []);

/** What version managers have installed in the user's home, such as `~/.nvm/versions/node/v24`. */
function toolchains(userHome: string, env: Env): string[] {
  const shared = [userHome, join(userHome, ".local")];
  return realOnes([dirname(process.execPath), ...(env.PATH ?? "").split(":")])
    .filter((folder) => folder !== userHome && isWithin(folder, userHome))
    .map((folder) => (shared.includes(dirname(folder)) ? folder : dirname(folder)));
}

/** A listed path never gets more than commands have. */
export function limitedLayout(layout: Layout, { read, write }: Limits, places: Places, env: Env): Layout {
  const writable = write && realOnes(write);
  const outsideTrees = (path: string) => !layout.trees.some((tree) => isWithin(path, tree) || isWithin(tree, path));
  const readable = read && [...realOnes(read), ...toolchains(places.userHome, env).filter(outsideTrees)];
  const personal = [places.userHome, ...layout.trees, ...layout.temporary].filter((path) => path !== "/");
  // No guard looks after these runs.
  const git = realOnes([...layout.trees.map((tree) => join(tree, ".git")), ...layout.configs]);

  function accessTo(path: string): Access {
    const isIn = (folders?: string[]) => folders?.some((folder) => isWithin(path, folder));
    const usual = accessUnder(layout.rules, path);
    if (usual === "hidden") return usual;
    if (isIn(readable) === false && isIn(personal) && !isIn(writable)) return "hidden";
    return isIn(writable) === false || isIn(git) ? "read" : usual;
  }

  const paths = [...layout.rules.keys(), ...personal, ...git, ...(readable ?? []), ...(writable ?? [])];
  const rules: Rules = new Map(paths.map((path) => [path, accessTo(path)]));
  return { ...layout, rules };
}
