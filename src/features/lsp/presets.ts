interface Preset {
  command: string;
  args?: string[];
  languages: Record<string, string>;
  env?: Record<string, string>;
  initializationOptions?: object;
  /** snaffle installs none of them. */
  install: string;
}

const args = ["--stdio"];
const fromVsCode = "Run: npm install -g vscode-langservers-extracted";
const each = (endings: string, id: string) => Object.fromEntries(endings.split(" ").map((ending) => [ending, id]));

export const PRESETS = new Map(
  Object.entries<Preset>({
    typescript: {
      command: "tsc",
      args: ["--lsp", "--stdio"],
      languages: {
        ...each(".ts .mts .cts", "typescript"),
        ...each(".js .mjs .cjs", "javascript"),
        ".tsx": "typescriptreact",
        ".jsx": "javascriptreact",
      },
      install:
        "It needs TypeScript 7. For an older one: snaffle lsp add typescript -- typescript-language-server --stdio",
    },
    python: {
      command: "pyright-langserver",
      args,
      languages: each(".py .pyi", "python"),
      install: "Run: npm install -g pyright",
    },
    rust: {
      command: "rust-analyzer",
      languages: { ".rs": "rust" },
      // A host that the sandbox refuses is refused on each try.
      env: { CARGO_NET_RETRY: "0" },
      // Its `cargo check` goes unused, and would hold up the agent's own builds.
      initializationOptions: { checkOnSave: false, cachePriming: { enable: false } },
      install: "Run: rustup component add rust-analyzer",
    },
    go: { command: "gopls", languages: { ".go": "go" }, install: "Run: go install golang.org/x/tools/gopls@latest" },
    css: {
      command: "vscode-css-language-server",
      args,
      languages: { ".css": "css", ".scss": "scss", ".less": "less" },
      install: fromVsCode,
    },
    html: { command: "vscode-html-language-server", args, languages: each(".html .htm", "html"), install: fromVsCode },
  }),
);
