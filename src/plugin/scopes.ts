// Where a project's own Markdown files are, and how they are read.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { UserError } from "../base/errors.ts";
import type { Env, Places } from "./services.ts";

const MOST_KB = 256;

/** The folders from the root down to `folder`. The root is "", so that a name can be joined on with a slash. */
export const foldersDownTo = (folder: string): string[] =>
  folder === "/" ? [""] : [...foldersDownTo(dirname(folder)), folder];

/** The top of the workspace's repository, or the workspace. A repository of dotfiles does not make the home a project. */
export const projectTop = ({ workspace, userHome }: Places): string =>
  foldersDownTo(workspace).findLast((folder) => folder && folder !== userHome && existsSync(`${folder}/.git`)) ??
  workspace;

/** Where the user keeps Claude Code's and Codex's Markdown. */
export const claudeHome = ({ userHome }: Places, env: Env): string => env.CLAUDE_CONFIG_DIR || `${userHome}/.claude`;
export const codexHome = ({ userHome }: Places, env: Env): string => env.CODEX_HOME || `${userHome}/.codex`;

/** The whole of a file that is meant for the model. Throws where it cannot be that. */
export function readForModel(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw new UserError("It is not a file.");
  if (stats.size > MOST_KB * 1024) throw new UserError(`It is over ${MOST_KB} KB. Split it into smaller files.`);
  const text = readFileSync(path, "utf8");
  if (text.includes("\0")) throw new UserError("It is not UTF-8 text. Save it as UTF-8.");
  return text;
}
