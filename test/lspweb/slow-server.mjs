// A language server that only publishes: each line with BAD is an error. It holds its answers back while the file `busy` exists.
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createMessageConnection } from "vscode-jsonrpc/node";

const rpc = createMessageConnection(process.stdin, process.stdout);
let queue = Promise.resolve();

async function publish({ uri, version }, text) {
  if (text.includes("CRASH")) process.exit(3);
  while (text.includes("BAD") && existsSync("busy")) await sleep(20);
  const diagnostics = text.split("\n").flatMap((words, line) => {
    const at = { line, character: 0 };
    return !loading && words.includes("BAD")
      ? { range: { start: at, end: at }, message: `${words} is wrong`, severity: 1 }
      : [];
  });
  const versioned = process.argv.includes("--versions") && { version };
  await rpc.sendNotification("textDocument/publishDiagnostics", { uri, diagnostics, ...versioned });
  appendFileSync("published", `${text}\n`);
}

const later = (document, text) => void (queue = queue.then(() => publish(document, text)));
const onSave = process.argv.includes("--on-save");
const textDocumentSync = onSave ? { openClose: true, change: 1, save: { includeText: true } } : 1;
// As rust-analyzer does, it knows nothing until it has loaded.
let loading = process.argv.includes("--loading");
const serverInfo = { name: loading ? "rust-analyzer" : "slow" };
rpc.onRequest("initialize", () => ({ capabilities: { textDocumentSync }, serverInfo }));
rpc.onNotification("initialized", async () => {
  if (!loading) return;
  await sleep(300);
  loading = false;
  await rpc.sendNotification("experimental/serverStatus", { health: "warning", quiescent: true, message: "No lock." });
});
rpc.onNotification("textDocument/didSave", ({ textDocument, text = "" }) => onSave && later(textDocument, text));
rpc.onRequest("textDocument/hover", async () => {
  if (loading) return null;
  const settings = await rpc.sendRequest("workspace/configuration", { items: [{ section: "a" }, { section: "a.b" }] });
  return { contents: `![icon](data:image/png;base64,AAAA)${JSON.stringify(settings)}` };
});
rpc.onNotification("textDocument/didOpen", ({ textDocument }) => later(textDocument, textDocument.text));
rpc.onNotification(
  "textDocument/didChange",
  ({ textDocument, contentChanges }) => onSave || later(textDocument, contentChanges[0].text),
);
rpc.onRequest("shutdown", () => (appendFileSync("parting", "shutdown\n"), null));
rpc.onNotification("exit", () => appendFileSync("parting", "exit\n"));
rpc.listen();
// It outlives its input and `exit`, so only snaffle can end it.
setInterval(() => {}, 1000);
