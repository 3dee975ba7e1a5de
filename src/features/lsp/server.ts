// Keeps a server's view of the files up to date, and says which errors belong to exactly that view.
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Diagnostic, DocumentDiagnosticReport } from "vscode-languageserver-protocol";
import { attempt } from "../../base/attempt.ts";
import { createQueue } from "../../base/queue.ts";
import { within } from "../../base/wait.ts";
import { languageOf } from "./config.ts";
import { connect, type Launch, uriOf } from "./connection.ts";
import { CHANGED, trackFiles } from "./disk.ts";

const MOST_OPEN = 24;
/** Some servers publish nothing when a file's errors stay the same, so silence this long counts as that. */
const SILENCE_MS = 10_000;
/** Others publish syntax errors first, and the rest just after. */
const SETTLE_MS = 300;

/** By path. A file that is gone has no text. */
export type Texts = Map<string, string | undefined>;
export type Errors = Map<string, Diagnostic[]>;
export type Server = Awaited<ReturnType<typeof openServer>>;

interface Document {
  text: string;
  version: number;
  diagnostics: Diagnostic[];
  /** The server's state for which `diagnostics` hold. */
  checkedAt?: number;
  /** Resolves once diagnostics have been published for this version. */
  published: Promise<void>;
  onPublished(): void;
}

export const pathOf = (uri: string): string | undefined => attempt(() => fileURLToPath(uri));

export async function openServer(launch: Launch & { textOf(path: string): string | undefined }) {
  const { spec, textOf } = launch;
  const files = await trackFiles(spec, launch.api.places.workspace);
  const { loaded, pulls, savesText, gone, tell, request, onPublish, ended, isStopped, stop } = connect(launch);
  /** The longest unused first. */
  const open = new Map<string, Document>();
  /** Grows with everything that the server is told, and serves as the version of a text. */
  let state = 0;
  let fileChanges = 0;
  /** One text at a time, since not every server says which version its diagnostics are for. */
  const inTurn = createQueue();

  onPublish(({ uri, version, diagnostics }) => {
    const document = open.get(pathOf(uri) ?? "");
    if (!document || (version ?? document.version) !== document.version) return;
    if (!pulling) document.diagnostics = diagnostics;
    document.onPublished();
  });
  let pulling = false;
  void pulls.then(() => (pulling = true));

  function show(path: string, text: string | undefined): void {
    const before = open.get(path);
    open.delete(path);
    if (before?.text === text) return void (before && open.set(path, before));
    const textDocument = { uri: uriOf(path), version: ++state };
    if (text === undefined) return tell("textDocument/didClose", { textDocument });
    let onPublished = () => {};
    const published = new Promise<void>((resolve) => (onPublished = resolve));
    open.set(path, { text, version: state, diagnostics: before?.diagnostics ?? [], published, onPublished });
    if (before) tell("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
    else tell("textDocument/didOpen", { textDocument: { ...textDocument, languageId: languageOf(spec, path), text } });
    if (before && !pulling) tell("textDocument/didSave", { textDocument, ...(savesText() && { text }) });
  }

  /** Tells the server what has changed on disk, and gives the text of these files and of the open ones. */
  async function refresh(paths: Iterable<string>): Promise<Texts> {
    const changes = (await files.changes()).filter(({ path, type }) => type !== CHANGED || !open.has(path));
    if (changes.length > 0) {
      fileChanges = ++state;
      const told = changes.map(({ path, type }) => ({ uri: uriOf(path), type }));
      tell("workspace/didChangeWatchedFiles", { changes: told });
    }
    const wanted = new Set(paths);
    const others = [...open.keys()].filter((path) => !wanted.has(path));
    for (const path of others.splice(0, others.length - MOST_OPEN)) show(path, undefined);
    return new Map([...others, ...wanted].map((path) => [path, textOf(path)]));
  }

  async function errorsIn(path: string): Promise<Diagnostic[]> {
    const document = open.get(path);
    if (!document) return [];
    if (document.checkedAt !== state) {
      const asked = state;
      if (!pulling) await within(SILENCE_MS, Promise.race([pulls, document.published, gone]));
      document.onPublished();
      if (pulling) {
        const params = { textDocument: { uri: uriOf(path) } };
        const report = await request<DocumentDiagnosticReport | null>("textDocument/diagnostic", params);
        if (report?.kind === "full") document.diagnostics = report.items;
      } else await sleep(SETTLE_MS);
      document.checkedAt = asked;
    }
    return document.diagnostics.filter(({ severity = 1 }) => severity === 1);
  }

  async function errorsWith(texts: Texts, paths: string[]): Promise<Errors> {
    texts.forEach((text, path) => show(path, text));
    return new Map(await Promise.all(paths.map(async (path) => [path, await errorsIn(path)] as const)));
  }

  return {
    ended,
    isStopped,
    stop,
    request,
    suspect: files.suspect,

    /** Gets ready for a request about a file as it is on disk. */
    async prepare(path: string): Promise<void> {
      await loaded();
      const shown = [...(await refresh([path]))].every(([each, text]) => open.get(each)?.text === text);
      if (!shown) await inTurn(async () => (await refresh([path])).forEach((text, each) => show(each, text)));
    },

    /** The errors in `paths` with the `earlier` texts in place, and with those on disk. */
    compare: (paths: string[], earlier: Texts) =>
      inTurn(async () => {
        await loaded();
        const texts = await refresh(paths);
        const seen = fileChanges;
        const before = await errorsWith(new Map([...texts, ...earlier]), paths);
        const after = await errorsWith(texts, paths);
        async function isCurrent(): Promise<boolean> {
          const now = await refresh(texts.keys());
          return seen === fileChanges && [...texts].every(([path, text]) => now.get(path) === text);
        }
        return { before, after, texts, isCurrent };
      }),
  };
}
