// What systemd and launchd have in common.

/** What the service runs. */
export interface Program {
  command: string[];
  variables: Record<string, string>;
}

export interface Step {
  command: string[];
  /** It fails where there is nothing for it to do. */
  mayFail?: boolean;
}

export interface Manager {
  /** The file that defines the service. */
  path: string;
  definition(program: Program): string;
  /** `check` fails where the manager is out of reach. `install` follows the file's writing, and `uninstall` precedes its removal. */
  steps: Record<"check" | "install" | "uninstall" | "start" | "stop", Step[]>;
  /** Prints the id of the service's process, in the first group of `pattern`. */
  pid: { command: string[]; pattern: RegExp };
  /** The command that shows why it did not start. */
  logs: string;
  advice?: string;
}
