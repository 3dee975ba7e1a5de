// What each kind of sandbox offers to the runner.
import type { Env, RunRequest, RunResult, SandboxKind } from "../plugin/services.ts";
import type { Layout } from "./boundary/boundary.ts";
import type { Hosts } from "./network/hosts.ts";

/** All that confines a command. A sandbox knows nothing of settings, so other uses can bring narrower terms. */
export interface Terms {
  layout: Layout;
  env: Env;
  /** Changes when the user changes the terms, which running processes must not outlast. */
  key: string;
}

export interface SandboxParts {
  terms(): Terms;
  hosts: Hosts;
  /** It is for one command, which has input or separate errors. */
  piped?: boolean;
  /** A trusted program's path. Throws where there is none. */
  program(name: string): string;
  warn(text: string): void;
}

export interface Sandbox {
  kind: SandboxKind;
  /** Gets ready for the next command under the latest terms. Rejects if the sandbox cannot work here. */
  prepare(): Promise<void>;
  run(request: RunRequest): Promise<RunResult>;
  /** Something that a command started is still running. */
  isBusy(): boolean;
  /** No command can change what is at this path. */
  seals(path: string): boolean;
  /** Opens the servers that commands have started to the user. Left out, like `link`, where loopback is shared. */
  publish?(): Promise<unknown>;
  /** Lets commands reach the servers that other sandboxes of the session have started, and frees the ports of those that ended. */
  link?(): Promise<unknown>;
  close(): Promise<void>;
}
