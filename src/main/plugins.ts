import { budget } from "../features/budget/index.ts";
import { code } from "../features/code/index.ts";
import { compaction } from "../features/compaction/index.ts";
import { controls } from "../features/controls/index.ts";
import { delegate } from "../features/delegate/index.ts";
import { extensions } from "../features/extensions/index.ts";
import { files } from "../features/files/index.ts";
import { guards } from "../features/guards/index.ts";
import { hooks } from "../features/hooks/index.ts";
import { instructions } from "../features/instructions/index.ts";
import { lean } from "../features/lean/index.ts";
import { lsp } from "../features/lsp/index.ts";
import { mcp } from "../features/mcp/index.ts";
import { memory } from "../features/memory/index.ts";
import { profiles } from "../features/profiles/index.ts";
import { prompt } from "../features/prompt/index.ts";
import { retry } from "../features/retry/index.ts";
import { search } from "../features/search/index.ts";
import { secrets } from "../features/secrets/index.ts";
import { setup } from "../features/setup/index.ts";
import { shell } from "../features/shell/index.ts";
import { skills } from "../features/skills/index.ts";
import { structured } from "../features/structured/index.ts";
import { todo } from "../features/todo/index.ts";
import { undo, verify } from "../features/undo/index.ts";
import { usage } from "../features/usage/index.ts";
import { web } from "../features/web/index.ts";
import type { Plugin } from "../plugin/plugin.ts";
import { providers } from "../providers/index.ts";

/** Their order is that of the system prompt, of the tools, and of each hook. */
export const BUILT_IN_PLUGINS: Plugin[] = [
  providers,
  prompt,
  profiles,
  instructions,
  memory,
  skills,
  // A spent budget stops the turn before compaction pays for a summary.
  budget,
  compaction,
  retry,
  // Calls that these refuse never reach the snapshots in `undo`.
  guards,
  secrets,
  hooks,
  lsp,
  undo,
  files,
  shell,
  search,
  web,
  todo,
  delegate,
  mcp,
  code,
  // It guesses at a mistyped name only once MCP has not known it.
  lean,
  // The answer is checked last, once the work has passed.
  verify,
  structured,
  usage,
  controls,
  setup,
  extensions,
];
