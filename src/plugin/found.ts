// What was found beside the settings: enabled plugins, and the programs that files ask to have run.

export interface EnabledPlugin {
  name: string;
  /** Its folder in the snaffle home, which the agent can read and cannot write. */
  root: string;
  /** Its `.claude-plugin/plugin.json`, or nothing. */
  manifest: Record<string, unknown>;
}

/** One hook, MCP server or language server. */
export interface Declaration {
  kind: "hook" | "mcp" | "lsp";
  /** A server's name, or a hook's event. */
  name: string;
  /** As written and unchecked. A hook has its group's `matcher`; a plugin's server has `${CLAUDE_PLUGIN_ROOT}` filled in. */
  value: Record<string, unknown>;
  /** The file that it is in. */
  source: string;
  scope: "user" | "plugin" | "project";
  plugin?: EnabledPlugin;
  /** Why it must not start now, if so. Ask just before each start, since the agent may have edited its script. */
  held(): string | undefined;
  /** An agent's own MCP server. It runs in the sandbox if the agent can write where its code is. */
  unwatched?: boolean;
}

export interface Found {
  plugins: EnabledPlugin[];
  /** The weakest first: a later server replaces an earlier one of its name. */
  declarations: Declaration[];
  /** More folders of skills, which win over all others. Links in each stay inside its fence. */
  skills?: { path: string; fence: string }[];
  /** Files and entries that could not be read. Each message names its file. */
  faults: { kind: Declaration["kind"] | "plugin"; source: string; message: string }[];
}
