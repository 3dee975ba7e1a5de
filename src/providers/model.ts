// A model on any wire: one request, from the prompt to the priced reply.
import { toMs } from "../base/duration.ts";
import { type Model, ModelError, type ModelRequest, type Reply } from "../plugin/model.ts";
import { bodyWriter } from "./body.ts";
import { type Account, endpointOf, urlOf } from "./endpoint.ts";
import { costOf, entryFor, factsOf, nearestLevel } from "./facts.ts";
import { Failure, streamAnswer } from "./transport.ts";
import { loadWire, type Target } from "./wire.ts";

const USUAL_CAP = 64_000;
const SMALLEST_CAP = 1024;
/** Our estimate of a prompt's size may be this much too low. */
const ESTIMATE_MARGIN = 1.2;
const REFUSED_REASONING =
  /bound to a different conversation|(invalid|corrupted).{0,20}signature|thinking.{0,80}cannot be modified|invalid_encrypted_content|encrypted content.{0,80}not be/i;

export async function openModel(account: Account, id: string): Promise<Model> {
  const { api, preset } = account;
  const endpoint = endpointOf(account);
  const [wire, entry] = await Promise.all([loadWire(endpoint.wire), entryFor(account, id)]);
  const facts = factsOf(account, id, entry);
  const target: Target = { name: `${account.name}/${id}`, id, facts, preset, endpoint };
  const url = urlOf(endpoint, wire.path(id));
  const writerFor = (refusedUpTo: number) =>
    bodyWriter({ wire, target, readBlob: api.session.blobs.read, refusedUpTo });
  let writer = writerFor(0);
  /** The service has answered before, so its address is right. */
  let reached = false;

  async function ask(request: ModelRequest): Promise<Reply> {
    const { system, tools, messages, cacheKey, signal, onSent } = request;
    if (preset.maxTools && tools.length > preset.maxTools) {
      const problem = `${preset.title} takes at most ${preset.maxTools} tools, and there are ${tools.length}.`;
      throw new ModelError("invalid", `${problem} Turn some off with --disallowedTools.`);
    }
    // Many servers refuse a request whose prompt and cap together overfill the window.
    const room = facts.window - Math.ceil(writer.tokens(system, tools, messages) * ESTIMATE_MARGIN);
    const wanted = request.maxOutput ?? preset.outputCap ?? USUAL_CAP;
    const cap = Math.min(wanted, facts.maxOutput, Math.max(room, SMALLEST_CAP, Math.floor(facts.window / 32)));
    const thinking = nearestLevel(facts, request.thinking);
    const body = writer.write({ system, tools, thinking, cap, cacheKey }, messages);
    const { key, headers } = await endpoint.credentials();
    const answer = await streamAnswer(
      {
        url,
        headers: { ...wire.headers(key, endpoint), ...headers },
        body,
        network: endpoint.network,
        silenceMs: toMs(api.settings.request_timeout),
        signal,
        onSent,
      },
      wire.reader(request.onDelta),
    );
    reached = true;
    return { ...answer, cost: costOf(facts, answer.usage) };
  }

  async function respond(request: ModelRequest): Promise<Reply> {
    try {
      return await ask(request).catch((error: unknown) => {
        if (!(error instanceof Failure) || !REFUSED_REASONING.test(error.message)) throw error;
        // The old reasoning stays out from now on, so that what follows is bound to a prefix that holds.
        writer = writerFor(request.messages.findLast(({ role }) => role === "assistant")?.seq ?? 0);
        return ask(request);
      });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      reached ||= error.kind === "refused" || error.kind === "cut";
      throw (await import("./faults.ts")).explain(error, { account, endpoint, url, id, reached });
    }
  }

  return { name: target.name, facts, respond };
}
