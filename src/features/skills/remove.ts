import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/nearest.ts";
import type { Places } from "../../plugin/services.ts";
import { scan } from "./find.ts";

/** Deletes skills that were added to the home. */
export function removeSkills({ home }: Places, names: string[]): string {
  const shelf = `${home}/skills`;
  const { skills, skipped } = scan({ path: shelf, kind: "skills", scope: "user" });
  const files = new Map([...skipped, ...skills.values()].map(({ name, path }) => [name, path]));
  const folders = names.map((name) => {
    const folder = files.get(name)?.replace(/\/skill\.md$/i, "");
    // Deeper down, the folder may lie behind a link, in a collection of the user's own.
    if (folder && dirname(folder) === shelf) return folder;
    throw new UsageError(
      `${shelf} has no folder for ${name}.${didYouMean(name, files.keys())} \`snaffle skills list --json\` shows where each skill is.`,
    );
  });
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
  return `Removed ${names.join(", ")}.`;
}
