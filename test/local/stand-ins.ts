// A hub that speaks Hugging Face's API, and an npm that installs a scripted node-llama-cpp.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

async function listen(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as { port: number }).port}`;
}

/** Like the real one, it sends downloads on to a store at another origin. `fault` may take a download over. */
export async function standInHub(files: Record<string, Buffer>) {
  const hub = { url: "", asked: [], fetched: [], fault: undefined, sizes: {} };
  const store = await listen((request, response) => {
    const { range, authorization } = request.headers;
    hub.fetched.push({ path: request.url.slice(1), range, authorization });
    const bytes = files[request.url.slice(1)];
    if (hub.fault?.(response, bytes)) return;
    response.writeHead(range ? 206 : 200).end(bytes.subarray(Number(/\d+/.exec(range ?? "0")[0])));
  });
  hub.url = await listen((request, response) => {
    hub.asked.push({ url: request.url, authorization: request.headers.authorization });
    const file = /\/resolve\/main\/(.+)/.exec(request.url)?.[1];
    if (file) return response.writeHead(302, { location: `${store}/${file}` }).end();
    if (request.url.includes("/missing/")) return response.writeHead(401).end();
    const listing = Object.entries(files).map(([path, bytes]) => ({
      type: "file",
      path,
      size: hub.sizes[path] ?? bytes.length,
      lfs: { oid: createHash("sha256").update(bytes).digest("hex") },
    }));
    response.end(JSON.stringify(listing));
  });
  return hub;
}

/** Weights for the scripted library: its replies, padded to the size of a small download. */
export const weights = (replies, window = 8192) => Buffer.from(JSON.stringify({ replies, window }).padEnd(200_000));

// A token is four characters of the prompt as JSON. Each request is added to asked.jsonl.
const LIBRARY = `
import { appendFileSync, readFileSync } from "node:fs";
let script;
const sequence = {
  held: [],
  tokenMeter: { usedOutputTokens: 0 },
  get nextTokenIndex() { return this.held.length; },
  async adaptStateToTokens(tokens) {
    const differs = this.held.findIndex((token, index) => token !== tokens[index]);
    if (differs >= 0) this.held.length = differs;
  },
  async evaluateWithoutGeneratingNewTokens(tokens) { this.held.push(...tokens); },
};
export const getLlama = async () => ({
  cpuMathCores: 1000,
  async loadModel({ modelPath }) {
    script = JSON.parse(readFileSync(modelPath, "utf8"));
    const createContext = async ({ contextSize, threads }) => {
      script.threads = [this.maxThreads, threads];
      return { contextSize: contextSize.max, getSequence: () => sequence };
    };
    return { trainContextSize: script.window, fileInfo: { metadata: { tokenizer: {} } }, createContext };
  },
});
export const resolveChatWrapper = () => ({
  generateContextState: ({ chatHistory, availableFunctions }) => ({
    contextText: { tokenize: () => JSON.stringify([availableFunctions, chatHistory]).match(/.{1,4}/g) },
  }),
});
export class LlamaChat {
  async generateResponse(history, { functions, signal, onResponseChunk }) {
    appendFileSync("../asked.jsonl", JSON.stringify({ pid: process.pid, threads: script.threads, history, functions }) + "\\n");
    const reply = script.replies.shift();
    if (reply === "crash") process.exit(3);
    if (reply === "hang") await new Promise((_, reject) => signal.addEventListener("abort", reject));
    if (typeof reply === "string") onResponseChunk({ text: reply });
    return { functionCalls: reply.functionName && [reply], metadata: {} };
  }
}`;

/** Gives the variables that put it first on the PATH. */
export function standInNpm(project) {
  project.put("~/library/index.js", LIBRARY);
  project.put("~/library/package.json", '{ "type": "module", "main": "index.js" }');
  const script = `#!/bin/sh\necho "$@" $npm_config_https_proxy $(cat package.json) >> ~/npm.log\nmkdir node_modules\ncp -r ~/library node_modules/node-llama-cpp\n`;
  project.put("~/bin/npm", script, 0o755);
  return { PATH: `${project.path("~/bin")}:${project.env.PATH}` };
}
