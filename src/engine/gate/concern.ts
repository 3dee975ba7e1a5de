/** Why something does not simply run. */
export interface Concern {
  /**
   * `routine` and `grave` ask, but a saved rule with a wildcard covers only the first.
   * `extend` asks in yolo too, and no rule covers it. `hardline` is refused.
   */
  level: "routine" | "grave" | "extend" | "hardline";
  reason: string;
}

export const routine = (reason: string): Concern => ({ level: "routine", reason });
export const grave = (reason: string): Concern => ({ level: "grave", reason });
export const hardline = (reason: string): Concern => ({ level: "hardline", reason });

/** What is known of one invocation. */
export interface Finding {
  concern?: Concern;
  /** It needs the user's credentials or daemons, which the sandbox keeps from it. */
  outside?: boolean;
  /** It changes nothing, here or on a server. */
  readOnly?: boolean;
  /** The gate knows what it does: it runs no code that the agent could have written, hooks aside. */
  familiar?: boolean;
  /** Its words without those that do not say what it does, as `git -C dir push` is `git push`. */
  canonical?: string[];
  /** How many of those words name the kind of call, for a rule such as `Bash(gh pr view:*)`. */
  stem?: number;
  /** The folder of the git repository that it works in, and the remotes that it names. */
  repository?: { folder: string; remotes: string[] };
  /** It throws away uncommitted work in these paths of the repository. */
  discards?: { paths: string[]; untracked?: boolean; ignored?: boolean };
}
