// What a profile's limits mean for a call, and for the sandbox.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { ifExists } from "../../base/errors.ts";
import { readText, realPath } from "../../base/files.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Verdict } from "../../plugin/services.ts";
import type { Call, Effect } from "../../plugin/tool.ts";
import { hasTool, type Profile } from "./profile.ts";

const OUTPUT = ["target", "build", "dist", "coverage", ".next", ".gradle", ".tox", ".pytest_cache"];
const NODE_CACHES = [".cache", ".vite", ".vite-temp"].map((name) => `node_modules/${name}`);

/** The folders that builds and tests fill, as far as the project's `.gitignore` says that they are not the user's work. */
export function outputFolders(workspace: string): string[] {
  const lines = (readText(join(workspace, ".gitignore")) ?? "").split("\n");
  const ignored = new Set(lines.map((line) => line.trim().replace(/^(\*\*)?\/|\/$/g, "")));
  const folders = [...OUTPUT, ...NODE_CACHES]
    .filter((name) => ignored.has(name.split("/")[0]!))
    .map((name) => join(workspace, name))
    .filter((path) => realPath(path) === path);
  // A mount needs a folder to sit on.
  for (const path of folders)
    if (path.includes("/node_modules/.") && !existsSync(path)) ifExists(() => mkdirSync(path));
  return folders;
}

async function mayChange({ gate }: PluginApi, effect: Effect): Promise<boolean> {
  if (effect.kind === "external") return !effect.readOnly;
  if (effect.kind === "run") return effect.unsandboxed || !(await gate.isContained(effect));
  return effect.kind !== "read" && effect.kind !== "network";
}

/** `profiles` are the session's own and those of every session above it. */
export async function objection(api: PluginApi, profiles: Profile[], call: Call): Promise<Verdict | undefined> {
  const deny = ({ name }: Profile, why: string): Verdict => ({
    decision: "deny",
    reason: `The ${name} profile ${why}.`,
  });
  const without = profiles.find((profile) => !hasTool(profile, call.tool.name));
  if (without) return deny(without, `does not have ${call.tool.name}`);
  const reader = profiles.find(({ access }) => access !== "write");
  if (!reader) return;
  for (const effect of call.effects)
    if (await mayChange(api, effect)) return deny(reader, "is read-only, and this could change something");
}
