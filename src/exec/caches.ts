// Package managers get caches of snaffle's own, since programs outside the sandbox trust what is in the user's.
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt } from "../base/attempt.ts";
import { readText, writeAtomically } from "../base/files.ts";
import type { Env } from "../plugin/services.ts";
import { entryAt, smallText } from "./boundary/look.ts";

const FOLDER_OF: Record<string, string> = {
  npm_config_cache: "npm",
  YARN_GLOBAL_FOLDER: "yarn-berry",
  BUN_INSTALL_CACHE_DIR: "bun",
  DENO_DIR: "deno",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  POETRY_CACHE_DIR: "pypoetry",
  GOPATH: "go",
  GOMODCACHE: "go-mod",
  GOCACHE: "go-build",
  GRADLE_USER_HOME: "gradle",
  NUGET_PACKAGES: "nuget",
  CCACHE_DIR: "ccache",
};
/** Looks for updates, and telemetry. The gate would ask about each, and with nobody to ask `npm test` would end `blocked`. */
const NO_CALLS_HOME = {
  npm_config_update_notifier: "false",
  NO_UPDATE_NOTIFIER: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  DENO_NO_UPDATE_CHECK: "1",
  CHECKPOINT_DISABLE: "1",
  DO_NOT_TRACK: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
};
/** Large downloads that are fetched once and then only read. Commands use the user's copies. */
const BORROWED = ["ms-playwright", "Cypress", "huggingface", "torch"];
/** Logins, and a proxy that the sandbox could not reach. */
const NOT_FOR_COMMANDS = /^.*(_auth|_password|:\/\/[^/\s]*:[^/\s]*@).*|^[ \t]*(key|(https?-)?proxy)[ \t]*=.*/gim;

/** An empty file to show in place of a hidden one. */
export const emptyFileIn = (caches: string): string => join(caches, "empty");

/** Makes the caches, and gives the variables that point at them. Only `shared` and `cargo` are open to commands. */
export function prepareCaches(caches: string, userHome: string, env: Env): Env {
  const [shared, cargo, npmrc] = [join(caches, "shared"), join(caches, "cargo"), join(caches, "npmrc")];
  for (const folder of [shared, cargo]) mkdirSync(folder, { recursive: true, mode: 0o700 });

  function borrow(folder: string, original: string): void {
    const link = join(folder, basename(original));
    if (existsSync(original) && !entryAt(link)) attempt(() => symlinkSync(original, link));
  }
  const keep = (path: string, text: string) => readText(path) === text || writeAtomically(path, text, 0o600);

  for (const name of BORROWED) borrow(shared, join(env.XDG_CACHE_HOME || join(userHome, ".cache"), name));
  for (const name of ["config.toml", "config"]) borrow(cargo, join(env.CARGO_HOME || join(userHome, ".cargo"), name));
  keep(emptyFileIn(caches), "");
  // The user's registry and options still count, without the tokens beside them.
  const userNpmrc = join(userHome, ".npmrc");
  keep(npmrc, entryAt(userNpmrc) ? smallText(userNpmrc).replace(NOT_FOR_COMMANDS, "") : "");

  const folders = Object.entries(FOLDER_OF).map(([variable, name]) => [variable, join(shared, name)]);
  const ownNpmrc = env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? userNpmrc;
  return {
    ...Object.fromEntries(folders),
    ...NO_CALLS_HOME,
    XDG_CACHE_HOME: shared,
    CARGO_HOME: cargo,
    NPM_CONFIG_CACHE: undefined,
    NPM_CONFIG_USERCONFIG: undefined,
    npm_config_userconfig: ownNpmrc === userNpmrc ? npmrc : ownNpmrc,
  };
}
