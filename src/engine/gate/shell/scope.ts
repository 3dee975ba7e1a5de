// What one shell process knows: its folder and its variables.
import { existsSync } from "node:fs";
import type { Env } from "../../../plugin/services.ts";
import { type Invocation, operandsOf, pathFrom, UNKNOWN, UNSET } from "./invocation.ts";

export interface Scope {
  cwd: string;
  adrift: boolean;
  variables: Map<string, string>;
  /** A variable that programs may read has been set. */
  altered: boolean;
  /** Code that the line does not show may have set any variable. */
  sourced: boolean;
}

/** These only change how output looks, or keep a program from prompting. */
const COSMETIC =
  /^(CI|NO_COLOR|FORCE_COLOR|CLICOLOR|TERM|COLUMNS|LANG|LC_\w+|TZ|GIT_TERMINAL_PROMPT|GH_PROMPT_DISABLED)$/;
const NOWHERE = `/${UNKNOWN}`;

export const copyScope = (scope: Scope): Scope => ({ ...scope, variables: new Map(scope.variables) });

export const altersPrograms = (name: string, value: string): boolean =>
  !COSMETIC.test(name) && !(name.endsWith("PAGER") && (value === "" || value === "cat"));

export function variableIn(scope: Scope, env: Env, name: string): string {
  const value = scope.variables.get(name) ?? (name === "PWD" ? scope.cwd : undefined);
  if (value !== undefined) return value;
  if (name === "?") return "0";
  // Any other value of the user's could be a secret, and reasons are shown and logged.
  if (Object.hasOwn(env, name)) return /^\/[\w./ -]*$/.test(env[name] ?? "") ? env[name]! : UNKNOWN;
  return scope.sourced || /^(\W|_$|RANDOM|BASH|E?UID|PPID|SECONDS|HOSTNAME|REPLY)/.test(name) ? UNKNOWN : UNSET;
}

export function assign(scope: Scope, env: Env, name: string, value: string, exported: boolean): void {
  scope.variables.set(name, value);
  // A variable that came from the environment stays exported.
  if (exported || Object.hasOwn(env, name) || name === "PATH") scope.altered ||= altersPrograms(name, value);
}

export function setArguments(scope: Scope, args: string[], separator: string): void {
  for (let position = 1; position <= 9; position++) scope.variables.set(String(position), args[position - 1] ?? "");
  for (const name of ["@", "*"]) scope.variables.set(name, args.join(separator));
}

/** After code that may or may not have run, whatever it changed is unknown. */
export function mergeScope(scope: Scope, branch: Scope): void {
  if (branch.cwd !== scope.cwd) scope.cwd = NOWHERE;
  for (const [name, value] of branch.variables) {
    if (scope.variables.get(name) !== value) scope.variables.set(name, UNKNOWN);
  }
  scope.altered ||= branch.altered;
  scope.sourced ||= branch.sourced;
}

/** Applies what a builtin does to its shell. `checked` says that nothing after it runs if it fails. */
export function applyBuiltin(scope: Scope, { name, args }: Invocation, checked: boolean): void {
  const { variables } = scope;
  switch (name) {
    case "cd":
    case "pushd":
    case "popd": {
      const [target = name === "cd" ? variables.get("HOME")! : "-"] = operandsOf(args);
      const next = target === "-" ? (variables.get("OLDPWD") ?? NOWHERE) : pathFrom(scope.cwd, target);
      variables.set("OLDPWD", scope.cwd);
      scope.cwd = next;
      scope.adrift = !checked && !existsSync(next);
      return;
    }
    case "read":
    case "mapfile":
    case "readarray":
    case "getopts":
    case "unset":
      for (const variable of operandsOf(args)) variables.set(variable, name === "unset" ? UNSET : UNKNOWN);
      return;
    case "shift":
      return setArguments(scope, Array<string>(9).fill(UNKNOWN), " ");
    case "set":
      if (args[0] === "--") setArguments(scope, args.slice(1), " ");
      scope.altered ||= args.some((arg) => /^-\w*[ak]|^allexport$/.test(arg));
      return;
    case "export":
      scope.altered ||= args.some((arg) => altersPrograms(arg.split("=")[0]!, arg.slice(arg.indexOf("=") + 1)));
      return;
    case "source":
    case ".":
      scope.sourced = scope.altered = true;
  }
}
