// What one shell process knows: its folder and its variables.
import { existsSync } from "node:fs";
import type { Env } from "../../../plugin/services.ts";
import { type Invocation, operandsOf, pathFrom, UNKNOWN, UNSET } from "./invocation.ts";

export interface Scope {
  env: Env;
  /** The scope that this one started from. Its variables show through. */
  parent?: Scope;
  variables: Map<string, string>;
  cwd: string;
  adrift: boolean;
  /** A variable that programs may read has been set. */
  altered: boolean;
  /** Code that the line does not show may have set any variable. */
  sourced: boolean;
}

/** These only change how output looks, or keep a program from prompting. */
const COSMETIC =
  /^(CI|NO_COLOR|FORCE_COLOR|CLICOLOR|TERM|COLUMNS|LANG|LC_\w+|TZ|GIT_TERMINAL_PROMPT|GH_PROMPT_DISABLED)$/;
/** The shell itself reads these, exported or not. */
const STEERS_SHELL = /^(PATH|HOME|IFS|CDPATH|PS4|ENV|GLOBIGNORE|EXECIGNORE|BASH\w*|(HIST)?CMD|OPTIND|S?RANDOM)$/;
const NOWHERE = `/${UNKNOWN}`;

export const childScope = (parent: Scope): Scope => ({ ...parent, parent, variables: new Map() });

export const altersPrograms = (name: string, value: string): boolean =>
  !COSMETIC.test(name) && !(name.endsWith("PAGER") && (value === "" || value === "cat"));

const assigned = (scope: Scope | undefined, name: string): string | undefined =>
  scope && (scope.variables.get(name) ?? assigned(scope.parent, name));

export function variableIn(scope: Scope, name: string): string {
  const { env } = scope;
  const value = assigned(scope, name) ?? (name === "PWD" ? scope.cwd : name === "?" ? "0" : undefined);
  if (value !== undefined) return value;
  // Any other value of the user's could be a secret, and reasons are shown and logged.
  if (Object.hasOwn(env, name)) return /^\/[\w./ -]*$/.test(env[name] ?? "") ? env[name]! : UNKNOWN;
  return scope.sourced || /^(\W|_$|RANDOM|BASH|E?UID|PPID|SECONDS|HOSTNAME|REPLY)/.test(name) ? UNKNOWN : UNSET;
}

export function assign(scope: Scope, name: string, value: string, exported = false): void {
  scope.variables.set(name, value);
  // A variable that came from the environment stays exported.
  if (exported || Object.hasOwn(scope.env, name) || STEERS_SHELL.test(name))
    scope.altered ||= altersPrograms(name, value);
}

export function setArguments(scope: Scope, args: string[], separator: string): void {
  for (let position = 1; position <= 9; position++) scope.variables.set(String(position), args[position - 1] ?? "");
  for (const name of ["@", "*"]) scope.variables.set(name, args.join(separator));
}

/**
 * After code that may or may not have run, whatever it changed is unknown.
 * Code after `&&` most likely ran, so its folder and its new variables are kept.
 */
export function mergeScope(scope: Scope, branch: Scope, likely: boolean): void {
  if (branch.cwd !== scope.cwd) {
    scope.cwd = likely ? branch.cwd : NOWHERE;
    scope.adrift = true;
  }
  for (const [name, value] of branch.variables) {
    const before = variableIn(scope, name);
    if (before !== value) scope.variables.set(name, likely && before === UNSET ? value : UNKNOWN);
  }
  scope.altered ||= branch.altered;
  scope.sourced ||= branch.sourced;
}

/** Applies what a builtin does to its shell. `checked` says that nothing after it runs if it fails. */
export function applyBuiltin(scope: Scope, { name, args }: Invocation, checked: boolean): void {
  switch (name) {
    case "cd":
    case "pushd":
    case "popd": {
      const [target = name === "cd" ? variableIn(scope, "HOME") : "-"] = operandsOf(args);
      const next = pathFrom(scope.cwd, target === "-" ? variableIn(scope, "OLDPWD") : target);
      scope.variables.set("OLDPWD", scope.cwd);
      scope.cwd = next;
      scope.adrift = !checked && !existsSync(next);
      return;
    }
    case "read":
    case "mapfile":
    case "readarray":
    case "getopts":
    case "unset":
      for (const variable of operandsOf(args)) assign(scope, variable, name === "unset" ? UNSET : UNKNOWN);
      return;
    case "printf":
      if (args[0] === "-v") assign(scope, args[1] ?? "", UNKNOWN);
      return;
    case "shift":
      return setArguments(scope, Array<string>(9).fill(UNKNOWN), " ");
    case "set":
      if (args[0] === "--") setArguments(scope, args.slice(1), " ");
      scope.altered ||= args.some((arg) => /^-\w*[ak]|^(allexport|keyword)$/.test(arg));
      return;
    case "export":
      scope.altered ||= args.some((arg) => altersPrograms(arg.split("=")[0]!, arg.slice(arg.indexOf("=") + 1)));
      return;
    case "source":
    case ".":
      scope.sourced = scope.altered = true;
  }
}
