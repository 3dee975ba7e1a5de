// The protocol's fixed words. They stand apart from the schemas so that using one loads nothing else.

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Thinking = (typeof THINKING_LEVELS)[number];

export const PERMISSION_MODES = ["manual", "ask", "yolo", "strict"] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];
export const MODE_MEANINGS: Record<PermissionMode, string> = {
  manual: "Ask before every change",
  ask: "Ask before what is risky",
  yolo: "Run what is risky without asking",
  strict: "Refuse what is risky",
};

export const WIRES = ["anthropic", "chat", "responses", "gemini"] as const;
export type WireName = (typeof WIRES)[number];

export const OUTCOMES = ["done", "error", "check_failed", "limit", "blocked", "interrupted"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export type Approval = "allow" | "always_allow" | "deny" | "always_deny";

export const MODEL_FAULTS = [
  "auth",
  "quota",
  "rate_limit",
  "outage",
  "network",
  "overflow",
  "too_large",
  "invalid",
] as const;
export type ModelFault = (typeof MODEL_FAULTS)[number];

/** The version of the log's format, written in each `session.created`. */
export const LOG_VERSION = 1;

/** A slash command and its argument. A path such as /usr/bin is none. */
export const SLASH_COMMAND = /^\/([\w:-]+)(?:\s+([^]*))?$/;
