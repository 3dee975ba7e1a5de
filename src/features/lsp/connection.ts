// A server's process, and the protocol's opening and housekeeping.
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { createMessageConnection, ResponseError } from "vscode-jsonrpc/node";
import type * as Lsp from "vscode-languageserver-protocol";
import { UserError } from "../../base/errors.ts";
import { bothEnds, tail } from "../../base/text.ts";
import { within } from "../../base/wait.ts";
import { valueAt } from "../../config/layers.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { startSandboxed } from "../../plugin/sandboxed.ts";
import { installHint } from "./command.ts";
import type { Spec } from "./config.ts";
import { watchLoading } from "./loading.ts";

const MOST_SECONDS = 60;
/** A session does not wait longer for a server to leave by itself. */
const PARTING_MS = 500;
/** "Content modified" and "server cancelled": the server asks to be asked again. */
const ASK_AGAIN = [-32801, -32802];

const CAPABILITIES: Lsp.ClientCapabilities = {
  workspace: { configuration: true, workspaceFolders: true, didChangeWatchedFiles: { dynamicRegistration: true } },
  textDocument: {
    synchronization: { didSave: true },
    diagnostic: { dynamicRegistration: true },
    publishDiagnostics: { versionSupport: true },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    hover: { contentFormat: ["markdown", "plaintext"] },
  },
  experimental: { serverStatusNotification: true },
};

export interface Launch {
  api: PluginApi;
  spec: Spec;
  command: string;
  cwd: string;
  env: Record<string, string>;
}

export const uriOf = (path: string): string => pathToFileURL(path).href;

export function connect({ api, spec, command, cwd, env }: Launch) {
  let complaint = "";
  let stopped = false;
  let abilities: Lsp.ServerCapabilities = {};
  const { stdin, stdout, stderr, running, kill } = startSandboxed(api, { command, cwd, env });
  stderr.setEncoding("utf8").on("data", (text: string) => (complaint = tail(complaint + text, 4000)));
  const rpc = createMessageConnection(stdout, stdin);
  const gone = running
    .finally(() => rpc.dispose())
    .then(({ exitCode }): never => {
      const said = bothEnds(api.secrets.mask(complaint), 400);
      throw new UserError(
        `The ${spec.name} language server ended${exitCode ? ` with code ${exitCode}` : ""}. ${said}${installHint(spec)}`,
      );
    });
  const folders = [{ uri: uriOf(cwd), name: basename(cwd) }];
  /** Resolves if the server answers requests for diagnostics, which it may say at any time. */
  let offerPull = () => {};
  const pulls = new Promise<true>((resolve) => (offerPull = () => resolve(true)));

  rpc.onRequest((method, params) => {
    if (method === "workspace/workspaceFolders") return folders;
    if (method === "workspace/applyEdit") return { applied: false };
    const { items, registrations } = (params ?? {}) as Partial<Lsp.ConfigurationParams & Lsp.RegistrationParams>;
    if (registrations?.some((each) => each.method === "textDocument/diagnostic")) offerPull();
    const setting = (path: string[]) => valueAt(spec.settings, path) ?? (path[1] ? null : {});
    // The CSS and HTML servers check nothing if their whole section is null.
    return items?.map(({ section }) => setting(section ? section.split(".") : [])) ?? null;
  });
  const loading = watchLoading(rpc, (trouble) =>
    api.note(`The ${spec.name} language server says: ${trouble}`, { level: "warning" }),
  );
  rpc.listen();

  /** What a dead server is told does not matter: the next request says that it is dead. */
  const tell = (method: string, params: object) =>
    void (async () => stopped || rpc.sendNotification(method, params))().catch(() => {});

  async function send<Result>(method: string, params: object, tries = 5): Promise<{ result: Result }> {
    if (stopped) return gone;
    try {
      return { result: await rpc.sendRequest<Result>(method, params) };
    } catch (error) {
      const code = error instanceof ResponseError ? error.code : 0;
      if (ASK_AGAIN.includes(code) && tries > 1) return send(method, params, tries - 1);
      // If the server has died, that is the better thing to say.
      await within(200, gone);
      throw code === -32601 ? new UserError(`The ${spec.name} language server does not offer ${method}.`) : error;
    }
  }

  async function request<Result>(method: string, params: object): Promise<Result> {
    const answer = await within(MOST_SECONDS * 1000, send<Result>(method, params));
    if (answer) return answer.result;
    kill();
    throw new UserError(`The ${spec.name} language server did not answer in ${MOST_SECONDS} s, and was stopped.`);
  }

  const ready = request<Lsp.InitializeResult>("initialize", {
    // Our own id means nothing inside the sandbox.
    processId: null,
    clientInfo: { name: "snaffle" },
    rootUri: uriOf(cwd),
    workspaceFolders: folders,
    initializationOptions: spec.initializationOptions,
    capabilities: CAPABILITIES,
  } satisfies Lsp.InitializeParams).then(({ capabilities, serverInfo }) => {
    abilities = capabilities;
    if (serverInfo?.name === "rust-analyzer") loading.begin();
    if (capabilities.diagnosticProvider) offerPull();
    tell("initialized", {});
    if (spec.settings) tell("workspace/didChangeConfiguration", { settings: spec.settings });
  });
  ready.catch(kill);

  async function shutDown(): Promise<void> {
    await ready;
    await rpc.sendRequest("shutdown");
    await rpc.sendNotification("exit");
    await gone;
  }

  return {
    /** Resolves once the server has loaded the project, however long that takes. */
    loaded: () => ready.then(() => loading.over() && Promise.race([loading.over(), gone])),
    pulls,
    savesText: () => valueAt(abilities, ["textDocumentSync", "save", "includeText"]) === true,
    gone,
    tell,
    request,
    onPublish: (take: (params: Lsp.PublishDiagnosticsParams) => void) =>
      rpc.onNotification("textDocument/publishDiagnostics", take),
    /** Gives whether it ended by itself. */
    ended: gone.catch(() => !stopped),
    isStopped: () => stopped,
    async stop(): Promise<void> {
      stopped = true;
      await within(PARTING_MS, shutDown()).catch(() => {});
      kill();
    },
  };
}
