// Finding the file that a call names, and saying what is wrong with it.
import { existsSync, mkdirSync, readdirSync, type Stats } from "node:fs";
import { dirname, join, parse } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { codeOf, UserError } from "../../base/errors.ts";
import { displayPath, locate } from "../../base/files.ts";
import { nearest } from "../../base/nearest.ts";
import { moved, withEntry } from "../../exec/pinned.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Effect } from "../../plugin/tool.ts";

const REASONS: Record<string, string> = {
  EACCES: "permission denied",
  EPERM: "not permitted",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  ENOTDIR: "part of the path is a file",
  ELOOP: "it has become a link",
};

/** The real path for `name`, which must be one that the gate judged. */
export function judgedPath(api: PluginApi, name: string, effects: Effect[]): string {
  const path = locate(name, api.places);
  if (!effects.some((effect) => "path" in effect && effect.path === path)) throw moved(name);
  return path;
}

/** Makes a folder and those above it, telling `made` of each. */
export function makeFolder(folder: string, made: (folder: string) => void): void {
  if (existsSync(folder)) return;
  makeFolder(dirname(folder), made);
  withEntry(folder, (pinned) => mkdirSync(pinned));
  made(folder);
}

export function assertFile(name: string, stats: Stats): void {
  if (stats.isDirectory()) throw new UserError(`${name} is a folder.`);
  if (!stats.isFile()) throw new UserError(`${name} is a pipe, a socket or a device, not a file.`);
}

/** The system's error in plain words, under the name that the model used. */
export function explained(error: unknown, verb: string, name: string): unknown {
  const reason = REASONS[codeOf(error) ?? ""];
  return reason ? new UserError(`Cannot ${verb} ${name}: ${reason}.`) : error;
}

export function noSuchFile(api: PluginApi, name: string, path: string): UserError {
  const near = nearPath(path);
  const hint = near && api.gate.mayRead(near) && displayPath(near, api.places);
  return new UserError(`There is no ${name}.${hint ? ` Did you mean ${hint}?` : ""}`);
}

/** An existing path that differs from a missing one by a slip in each name, or by its extension. */
function nearPath(path: string): string | undefined {
  if (existsSync(path)) return path;
  const folder = nearPath(dirname(path));
  if (!folder) return undefined;
  const names = attempt(() => readdirSync(folder)) ?? [];
  const { name: stem, base } = parse(path);
  const found = nearest(base, names) ?? names.find((name) => parse(name).name === stem);
  return found && join(folder, found);
}
