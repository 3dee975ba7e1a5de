// Which files hold instructions.
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { isWithin } from "../../base/files.ts";
import { claudeHome, codexHome, foldersDownTo, projectTop } from "../../plugin/scopes.ts";
import type { Env, Places } from "../../plugin/services.ts";

export interface Source {
  path: string;
  /** The folder that it speaks for. The user's own files have none. */
  folder?: string;
  /** Its links and imports stay inside this folder. The user's own may lead anywhere. */
  fence?: string;
  /** It may have a header that limits it to some paths. */
  isRule?: boolean;
}

const NAMES = ["CLAUDE.md", "CLAUDE.local.md"];

/** A link that leads past the fence is given as it is, to be refused: even the names behind it are private. */
function rulesIn(path: string, fence = "/", walked = new Set<string>()): string[] {
  if (path.endsWith(".md")) return [path];
  try {
    const real = realpathSync.native(path);
    if (!isWithin(real, fence)) return [path];
    if (walked.has(real)) return [];
    walked.add(real);
    const names = readdirSync(path).filter((name) => !name.startsWith("."));
    return names.sort().flatMap((name) => rulesIn(`${path}/${name}`, fence, walked));
  } catch {
    return [];
  }
}

const existing = (paths: string[]): Source[] => paths.filter(existsSync).map((path) => ({ path }));

const inClaudeFolder = (folder: string, fence?: string): Source[] =>
  existsSync(folder)
    ? [
        ...existing([`${folder}/CLAUDE.md`]),
        ...rulesIn(`${folder}/rules`, fence).map((path) => ({ path, isRule: true })),
      ]
    : [];

const agentsFileIn = (folder: string) => existing([`${folder}/AGENTS.override.md`, `${folder}/AGENTS.md`]).slice(0, 1);

const plainFilesIn = (folder: string) => [
  ...agentsFileIn(folder),
  ...existing(NAMES.map((name) => `${folder}/${name}`)),
];

export const sourcesIn = (folder: string, fence: string): Source[] =>
  [...plainFilesIn(folder), ...inClaudeFolder(`${folder}/.claude`, fence)].map((source) => ({
    ...source,
    folder,
    fence,
  }));

/** What holds in the whole workspace, from the most general to the nearest. */
export function standingSources(places: Places, env: Env): Source[] {
  const { workspace, home, userHome, skipsUserFiles } = places;
  const top = projectTop(places);
  const own = skipsUserFiles
    ? []
    : [
        ...agentsFileIn(codexHome(places, env)),
        ...agentsFileIn(`${userHome}/.pi/agent`),
        ...inClaudeFolder(claudeHome(places, env)),
        ...agentsFileIn(home),
        ...plainFilesIn(userHome),
      ];
  const projects = foldersDownTo(workspace).flatMap((folder) => {
    const above = folder.length < top.length;
    if (folder === userHome || (above && skipsUserFiles)) return [];
    const found = sourcesIn(folder, above ? folder || workspace : top);
    // Anybody, and any sandboxed command, can leave a file in a folder such as /tmp.
    return above && found.length > 0 && statSync(`${folder}/`).mode & 0o1000 ? [] : found;
  });
  return [...own, ...projects];
}
