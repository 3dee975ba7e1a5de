// A model on any wire: one request, from the prompt to the priced reply.
import { toMs } from "../base/duration.ts";
import { isLoopback } from "../base/http.ts";
import { type Model, ModelError, type ModelRequest, type Reply, type Wording } from "../plugin/model.ts";
import { promptTokens } from "../protocol/parts.ts";
import { bodyWriter } from "./body.ts";
import type { Entry } from "./catalogue/index.ts";
import { type Account, endpointOf, urlOf } from "./endpoint.ts";
import { costOf, entryFor, factsOf, nearestLevel } from "./facts.ts";
import { alternating } from "./replay.ts";
import { Failure, streamAnswer } from "./transport.ts";
import { loadWire, type Target, type Wire } from "./wire.ts";

const USUAL_CAP = 64_000;
const SMALLEST_CAP = 1024;
/** Our estimate of a prompt's size may be this much too low. */
const ESTIMATE_MARGIN = 1.2;
const REFUSED_REASONING =
  /bound to a different conversation|(invalid|corrupted).{0,20}signature|thinking.{0,80}cannot be modified|invalid_encrypted_content|provided without its required/i;
const REFUSED_SUMMARY = /verified to generate reasoning summaries/;

export async function openModel(account: Account, id: string, given?: Wire): Promise<Model> {
  const { api, preset } = account;
  const endpoint = endpointOf(account);
  // A key that cannot be read is found now, before anything is logged.
  const [wire, entry] = await Promise.all([
    given ?? loadWire(endpoint.wire),
    entryFor(account, endpoint, id),
    endpoint.credentials(),
  ]);
  const isLocal = preset.local || (!preset.baseUrl && !entry.window && isLoopback(endpoint.base));
  const probe = async (): Promise<Partial<Entry>> =>
    isLocal ? (await import("./local.ts")).probe(account, endpoint, id) : {};
  const learnt = await probe();
  const facts = factsOf(account, id, { ...entry, ...learnt });
  const target: Target = { name: `${account.name}/${id}`, id, facts, preset, endpoint };
  const url = urlOf(endpoint, wire.path(id));
  const replay = { wire, target, readBlob: api.session.blobs.read, refusedUpTo: 0 };
  let writer = bodyWriter(replay);
  /** The service has answered before, so its address is right. */
  let reached = false;
  let probeAgain = isLocal && !learnt.window;
  let mayCut = !endpoint.vendor;
  /** What refusals have shown, where the facts are wrong. */
  const named = { window: Infinity, cap: Infinity };

  /** Many servers refuse a request whose prompt and cap together overfill the window. */
  function capFor(wanted: number, estimate: number): number {
    const window = Math.min(facts.window, named.window);
    const room = window - Math.ceil(estimate * ESTIMATE_MARGIN);
    return Math.min(wanted, facts.maxOutput, named.cap, Math.max(room, SMALLEST_CAP, Math.floor(window / 32)));
  }

  function compose({ system, tools, cacheKey, ...request }: Wording) {
    const messages = isLocal ? alternating(request.messages) : request.messages;
    const estimate = writer.tokens(system, tools, messages);
    const cap = capFor(request.maxOutput ?? preset.outputCap ?? USUAL_CAP, estimate);
    const thinking = nearestLevel(facts, request.thinking);
    return { body: writer.write({ system, tools, thinking, cap, cacheKey }, messages), cap, estimate };
  }

  async function ask(request: ModelRequest): Promise<Reply> {
    const { tools, signal, onSent, cacheKey } = request;
    if (preset.maxTools && tools.length > preset.maxTools) {
      const problem = `${preset.title} takes at most ${preset.maxTools} tools, and there are ${tools.length}.`;
      throw new ModelError("invalid", `${problem} Turn some off with --disallowedTools.`);
    }
    const { body, cap, estimate } = compose(request);
    const { key, headers } = await endpoint.credentials();
    const answer = await streamAnswer(
      {
        url,
        headers: {
          ...wire.headers(key, endpoint),
          ...(preset.cacheHeader && { [preset.cacheHeader]: cacheKey }),
          ...headers,
        },
        body,
        network: endpoint.network,
        silenceMs: toMs(api.settings.request_timeout),
        signal,
        onSent,
      },
      wire.reader(request.onDelta),
    );
    reached = true;
    if (probeAgain) Object.assign(facts, factsOf(account, id, { ...entry, ...learnt, window: (await probe()).window }));
    probeAgain = false;
    await warnIfCut(request, promptTokens(answer.usage), estimate);
    // llama.cpp's Responses wire calls a reply complete when the cap has cut it off.
    const stop = answer.stop === "end" && answer.usage.output === cap ? "length" : answer.stop;
    return { ...answer, stop, cost: costOf(facts, answer.usage) };
  }

  async function warnIfCut(request: ModelRequest, counted: number, estimate: number): Promise<void> {
    // A count that stands at a power of two is a window's size, so less of a shortfall will do.
    const atWindow = Math.abs(counted - 2 ** Math.round(Math.log2(counted))) <= 8;
    const needed = Math.max(counted + 512, counted / (atWindow ? 0.9 : 0.55));
    if (!mayCut || counted === 0 || estimate < needed) return;
    const warning = (await import("./local.ts")).cutWarning(account, request, counted, needed);
    if (warning) api.note(warning, { level: "warning" });
    mayCut = !warning;
  }

  async function respond(request: ModelRequest): Promise<Reply> {
    try {
      return await ask(request).catch((error: unknown) => {
        const refusal = error instanceof Failure ? error.message : "";
        if (REFUSED_SUMMARY.test(refusal)) target.noSummary = true;
        // The old reasoning stays out from now on, so that what follows is bound to a prefix that holds.
        else if (REFUSED_REASONING.test(refusal))
          replay.refusedUpTo = request.messages.findLast(({ role }) => role === "assistant")?.seq ?? 0;
        else throw error;
        writer = bodyWriter(replay);
        return ask(request);
      });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      reached ||= error.kind === "refused" || error.kind === "cut";
      const { explain, namedCap } = await import("./faults.ts");
      const fault = explain(error, { account, endpoint, url, id, reached });
      const refusedCap = compose(request).cap;
      named.window = Math.min(named.window, fault.window ?? Infinity);
      named.cap = Math.min(named.cap, namedCap(fault) ?? Infinity);
      // Where the prompt itself fits, a smaller cap is all that it takes.
      const { cap, estimate } = compose(request);
      if (cap < refusedCap && estimate + cap <= named.window) return respond(request);
      throw fault;
    }
  }

  const model = {
    name: target.name,
    facts,
    respond,
    bodyOf: (request: Wording) => Buffer.concat(compose(request).body),
  };
  if (preset.searchFee === undefined || endpoint.wire !== preset.wire) return model;
  const search = async (request: ModelRequest) =>
    (await import("./search.ts")).search(request, wire, target, (adapted) => openModel(account, id, adapted));
  return { ...model, searching: () => ({ ...model, respond: search }) };
}
