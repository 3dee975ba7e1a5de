import type { Settings } from "../plugin/settings.ts";

export const DEFAULTS: Settings = {
  fallback: [],
  providers: {},
  request_timeout: "10m",
  retries: 8,
  permission: "ask",
  permissions: { allow: [], ask: [], deny: [], add_dirs: [] },
  sandbox: { enabled: true, writable: [], hidden: [] },
  profile: "build",
  bare: false,
  verify_attempts: 3,
  verify_timeout: "15m",
  git_commit: false,
  undo: { enabled: true, max_store_mb: 1024, max_file_mb: 20 },
  compaction: { receipts: true, keep_steps: 10 },
  guards: { repeats: 3, reading_nudge: 30, reading_cap: 0 },
  delegate: { max_parallel: 8, max_depth: 2, max_children: 64, max_steps: 200 },
};
