import { budget } from "../features/budget/index.ts";
import { compaction } from "../features/compaction/index.ts";
import { controls } from "../features/controls/index.ts";
import { files } from "../features/files/index.ts";
import { guards } from "../features/guards/index.ts";
import { instructions } from "../features/instructions/index.ts";
import { prompt } from "../features/prompt/index.ts";
import { retry } from "../features/retry/index.ts";
import { search } from "../features/search/index.ts";
import { secrets } from "../features/secrets/index.ts";
import { setup } from "../features/setup/index.ts";
import { shell } from "../features/shell/index.ts";
import { structured } from "../features/structured/index.ts";
import { undo, verify } from "../features/undo/index.ts";
import { usage } from "../features/usage/index.ts";
import type { Plugin } from "../plugin/plugin.ts";
import { providers } from "../providers/index.ts";

/** Their order is that of the system prompt, of the tools, and of each hook. */
export const BUILT_IN_PLUGINS: Plugin[] = [
  providers,
  prompt,
  instructions,
  // A spent budget stops the turn before compaction pays for a summary.
  budget,
  compaction,
  retry,
  // Calls that these two refuse never reach the snapshots in `undo`.
  guards,
  secrets,
  undo,
  files,
  shell,
  search,
  // The answer is checked last, once the work has passed.
  verify,
  structured,
  usage,
  controls,
  setup,
];
