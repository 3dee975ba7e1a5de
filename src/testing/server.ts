// A model service on loopback that plays a script, and refuses what real services refuse.
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readBody } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import { createCache, type Prefix, prefixesOf, tokensIn } from "./cache.ts";
import { checkRequest } from "./rules.ts";
import { play } from "./script.ts";
import { type Block, insist, type ScriptedReply, type ScriptedWire, type SeenRequest, type Step } from "./types.ts";
import { anthropic } from "./wires/anthropic.ts";
import { chat } from "./wires/chat.ts";
import { gemini } from "./wires/gemini.ts";
import { responses } from "./wires/responses.ts";

export interface ScriptOptions {
  /** A longer prompt gets the wire's overflow error. */
  window?: number;
  /** The answer once the steps have run out. Without one, such a request is refused. */
  otherwise?: Step;
  /** Refuses Anthropic thinking that is replayed after its prefix has changed, as the newer models do. */
  bindThinking?: boolean;
  /** Keeps only the latest request, for long runs. */
  forgetful?: boolean;
  /** What `GET /models` lists. */
  models?: string[];
}

export interface ScriptedModel {
  /** The base URL, which ends in /v1. It serves every wire. */
  url: string;
  /** The settings that point snaffle at it. */
  settings: { model: string; base_url: string; api_key: string };
  /** The steps not played yet. Push more at any time. */
  steps: Step[];
  requests: SeenRequest[];
  /** The result of the nth call that the script made, as the model first saw it. */
  result(index: number): Block | undefined;
  close(): void;
}

const WIRES = [anthropic, chat, responses, gemini];

export async function scriptedModel(script: Step[] = [], options: ScriptOptions = {}): Promise<ScriptedModel> {
  const { window = Infinity, otherwise, models = ["scripted"] } = options;
  const steps = [...script];
  const requests: SeenRequest[] = [];
  const callIds: string[] = [];
  const cache = createCache();
  let serial = 0;
  /** A resumed session holds the ids of an earlier scripted model, and these must differ from those. */
  const own = randomId().slice(0, 4);

  async function answer(wire: ScriptedWire, request: SeenRequest, response: ServerResponse): Promise<void> {
    const blocks = (request.blocks = wire.parse(request.body as never));
    request.tools = blocks.flatMap(({ kind, name }) => (kind === "tool" && name ? [name] : []));
    checkRequest(request.body, blocks);
    const prefixes = prefixesOf(blocks);
    const whole = prefixes.at(-1)!;
    if (options.bindThinking && wire === anthropic) checkBinding(blocks, prefixes);
    if (whole.tokens > window) return sendJson(response, 400, wire.error(400, wire.overflow(whole.tokens, window)));

    const step = steps.shift() ?? otherwise;
    insist(step !== undefined, "the script has no more steps");
    const reply = await play(step, request);
    if ("status" in reply)
      return sendJson(
        response,
        reply.status,
        wire.error(reply.status, reply.message ?? "A scripted failure.", reply.code),
        reply.headers,
      );

    const { text = "", thinking = "", cutOff = false, refusal } = reply;
    const calls = (reply.calls ?? []).map(({ id, name, args }) => ({
      id: id ?? `call_${own}_${++serial}`,
      name,
      args: typeof args === "string" ? args : JSON.stringify(args),
    }));
    callIds.push(...calls.map(({ id }) => id));
    const output = tokensIn(text + thinking + calls.map(({ args }) => args).join(""));
    const usage = (request.usage = {
      ...cache(String(request.body.model ?? request.path), prefixes, wire === anthropic),
      output,
    });
    await stream(
      response,
      wire.encode({ serial: ++serial, text, thinking, signature: whole.hash, calls, cutOff, refusal, usage }),
      reply,
    );
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const at = performance.now();
    const path = new URL(incoming.url!, "http://loopback").pathname;
    const sent = await readBody(incoming);
    if (path.endsWith("/models"))
      return sendJson(response, 200, {
        data: models.map((id) => ({ id })),
        models: models.map((id) => ({ name: `models/${id}` })),
      });
    const wire = WIRES.find((each) => each.serves(path));
    if (!wire) return sendJson(response, 404, chat.error(404, `There is no route ${path}.`));

    const request = seen(wire, path, incoming, at);
    if (options.forgetful) requests.length = 0;
    requests.push(request);
    try {
      request.body = JSON.parse(sent);
      await answer(wire, request, response);
    } catch (error) {
      request.refused = messageOf(error);
      sendJson(response, 400, wire.error(400, request.refused));
    }
    request.answeredAt = performance.now();
  }

  // An import of `node:http` would load undici, which adds globals to the program.
  const server = process
    .getBuiltinModule("node:http")
    .createServer(
      { noDelay: true },
      (incoming, response) => void serve(incoming, response).catch(() => response.destroy()),
    );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    url,
    settings: { model: "anthropic/scripted", base_url: url, api_key: "none" },
    steps,
    requests,
    result: (index) =>
      requests.flatMap(({ blocks }) => blocks).find(({ kind, id }) => kind === "result" && id === callIds.at(index)),
    close: () => server.close().closeAllConnections(),
  };
}

const seen = (wire: ScriptedWire, path: string, { headers }: IncomingMessage, at: number): SeenRequest => ({
  wire: wire.name,
  path,
  headers,
  at,
  body: {},
  blocks: [],
  tools: [],
  get text() {
    return this.blocks.flatMap(({ kind, text }) => (kind === "media" ? [] : [text])).join("\n");
  },
});

function checkBinding(blocks: Block[], prefixes: Prefix[]): void {
  for (const [index, { kind, signature }] of blocks.entries()) {
    insist(
      kind !== "thinking" || signature === prefixes[index]!.hash,
      "a thinking block is bound to a different conversation",
    );
  }
}

function sendJson(response: ServerResponse, status: number, body: object, headers?: Record<string, string>): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

async function stream(
  response: ServerResponse,
  events: string[],
  { drop, delayMs, paceMs }: ScriptedReply,
): Promise<void> {
  if (delayMs) await sleep(delayMs, undefined, { ref: false });
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (drop) return void response.write(events.slice(0, events.length >> 1).join(""), () => response.destroy());
  if (!paceMs) return void response.end(events.join(""));
  for (const event of events) {
    if (response.destroyed) return;
    response.write(event);
    await sleep(paceMs);
  }
  response.end();
}
