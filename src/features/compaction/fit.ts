// Making a prompt fit its window. What is easiest to get back goes first, and the user's words last.
import { messageOf, UserError } from "../../base/errors.ts";
import { formatCount } from "../../base/format.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { estimateTokens } from "../../plugin/tokens.ts";
import { ProtocolError } from "../../protocol/errors.ts";
import { collapse, recentStart, savingOf } from "./collapse.ts";
import { piecesOf, shorten } from "./cuts.ts";
import { type Entry, entriesOf, type Kind, runsOf, SOURCE, spanOf, tokensOf } from "./history.ts";
import { allowanceFor } from "./ledger.ts";
import { addSummary, type Summarising } from "./summary.ts";

/** Shares of the limit: where a compaction aims, so that the next is some way off, and where a cut that hurts stops. */
const ROOMY = 0.75;
const SNUG = 0.95;
/** A cut piece keeps at least this many tokens. */
const STUB = 64;
const REPLY_AFTER_COMPACT = 400;

/** Turns, by their signals, in which a summary has failed. It is not asked for again at every step. */
const failedIn = new WeakSet<AbortSignal>();

const ofKind = (entries: Entry[], ...kinds: Kind[]) => entries.filter(({ kind }) => kinds.includes(kind));
/** The latest reply is what "do option 2" refers to. */
const olderReplies = (entries: Entry[]) => ofKind(entries, "reply").slice(0, -1);
const sinceSummary = (entries: Entry[]) => entries.slice(entries.findLastIndex(({ kind }) => kind === "summary") + 1);

/** Brings the prompt under `countedLimit` tokens, or throws a UserError. */
export async function fit(api: PluginApi, countedLimit: number, summarising: Summarising): Promise<void> {
  const { session } = api;
  const entries = () => entriesOf(session.prompt.messages);
  // From here on, sizes are our own estimates.
  const limit = (countedLimit * estimateTokens(session.prompt)) / session.tokens;
  const room = limit - estimateTokens({ ...session.prompt, messages: [] });
  const over = (share = 1) => estimateTokens(session.prompt) - share * limit;
  const cut = (which: Entry[], floor: number, noun: string, share = SNUG) =>
    shorten(api, which.flatMap(piecesOf), over(share), Math.max(STUB, floor), noun);
  const tooSmall = (what: string, remedy: string) =>
    new UserError(
      `${what} not fit the ${formatCount(summarising.window)}-token window of ${summarising.model.name}. ${remedy}, choose a model with a larger window, or set context_window if this one's is larger.`,
    );
  if (room < 4 * STUB) throw tooSmall("The system prompt and the tools do", "Try --bare, shorten AGENTS.md");

  const allowance = allowanceFor(room);
  collapse(api, stepsToGive(entries(), api.settings.compaction.keep_steps, over(ROOMY)), allowance);
  // A step whose arguments fill the window, such as a long write, has nothing that a cut could shorten.
  const bulky = (step: Entry) => step.tokens - tokensOf(piecesOf(step)) > room / 2;
  if (over() > 0 && ofKind(entries(), "step").some(bulky)) collapse(api, entries(), allowance);
  const cutResults = (inAll: number) => {
    const pieces = ofKind(entries(), "step").flatMap(piecesOf);
    // Short results leave their share to the long ones.
    shorten(api, pieces, Math.min(over(SNUG), tokensOf(pieces) - inAll), STUB, "result");
  };
  if (over() > 0) cutResults(room / 4);

  const leastToWorkIn = Math.min(room / 4, 4000);
  const latest = ofKind(entries(), "request").at(-1);
  const earlier = () =>
    entries().filter(({ seq, kind }) => seq !== latest?.seq && kind !== "step" && kind !== "ledger");
  if (latest && over() > 0 && latest.tokens > room - leastToWorkIn) {
    // Without `recall` the model could never see the rest. Once the message has been answered or passed over, it may be cut.
    if (api.settings.bare && entries().at(-1)!.seq === latest.seq)
      throw tooSmall("Your message does", "Put the long part in a file for the model to read");
    cut([latest], room / 2, "message of yours", ROOMY);
  }

  const crowded = over(ROOMY) > 0 && tokensOf(olderReplies(entries())) > room / 3;
  const worthIt = tokensOf(sinceSummary(earlier())) > room / 3;
  const summarised = (crowded || over() > 0) && worthIt && (await trySummary(api, summarising));
  if (over(summarised ? ROOMY : 1) > 0) cut(olderReplies(entries()), STUB, "earlier answer", ROOMY);
  if (over() > 0) collapse(api, entries().slice(0, recentStart(entries(), 1)), allowanceFor(0));
  if (over() > 0) cutResults(leastToWorkIn);
  if (over() > 0) cut(earlier(), room / 8, "earlier message");
  if (over() > 0) leaveOutTurns(api, entries(), over(ROOMY));
  if (over() > 0) cut([...earlier(), ...ofKind(entries(), "step")], STUB, "message");
  if (over() > 0) cut(ofKind(entries(), "request").slice(-1), STUB, "message of yours");
  if (over() > 0) throw tooSmall("The conversation does", "Start a new session");
}

/** All but the recent steps, and as many of those as it takes to free `excess`. The last step stays. */
function stepsToGive(entries: Entry[], keepSteps: number, excess: number): Entry[] {
  const [recent, last] = [recentStart(entries, keepSteps), recentStart(entries, 1)];
  // After the turn has ended, even its last step may go.
  const most = entries.slice(last).some(({ kind }) => kind === "reply") ? entries.length : last;
  let end = 0;
  for (let freed = 0; end < recent || (end < most && freed < excess); end++) freed += savingOf(entries[end]!);
  return entries.slice(0, end);
}

async function trySummary(api: PluginApi, summarising: Summarising): Promise<boolean> {
  const { signal } = summarising;
  if (failedIn.has(signal)) return false;
  try {
    await addSummary(api, summarising);
    return true;
  } catch (error) {
    signal.throwIfAborted();
    failedIn.add(signal);
    api.note(`The summary failed: ${messageOf(error)}`, { level: "warning" });
    return false;
  }
}

/** Takes out the oldest whole turns. The first request, which often sets the rules, stays, as does the latest summary. */
function leaveOutTurns(api: PluginApi, entries: Entry[], excess: number): void {
  const requests = ofKind(entries, "request");
  const staying = new Set([requests[0], ofKind(entries, "summary").at(-1), ...ofKind(entries, "kept")]);
  const going = new Set<Entry>();
  let freed = 0;
  for (const entry of entries.slice(0, entries.indexOf(requests.at(-1) ?? entries[0]!))) {
    if (entry.kind === "request" && freed >= excess) break;
    if (staying.has(entry)) continue;
    going.add(entry);
    freed += entry.tokens;
  }
  const text = `[Earlier turns, all dealt with, are left out here.${api.settings.bare ? "" : " recall searches them."}]`;
  const spans = runsOf(entries, (entry) => going.has(entry)).map((run) => spanOf(run, text));
  const summary = "Left the oldest turns out to make room. The log keeps them.";
  if ([...going].some(({ kind }) => kind !== "gap"))
    api.session.append({ type: "context.edited", source: SOURCE, summary, spans });
}

/** `/compact`: a summary, and then every step gives way. */
export async function compact(api: PluginApi, summarising: Summarising): Promise<string> {
  const { session } = api;
  const entries = () => entriesOf(session.prompt.messages);
  const before = session.tokens;
  const news = summarising.focus ? entries() : sinceSummary(entries());
  if (ofKind(news, "step", "reply").length === 0) return "There is nothing new to compact.";
  await addSummary(api, summarising).catch((error: unknown) => {
    const cause = summarising.signal.aborted ? "It was interrupted." : messageOf(error);
    throw new ProtocolError("compactionFailed", `The summary failed, so the context is as it was. ${cause}`);
  });
  collapse(api, entries(), allowanceFor(Math.min(summarising.window, 16_000)));
  shorten(api, olderReplies(entries()).flatMap(piecesOf), Infinity, REPLY_AFTER_COMPACT, "earlier answer");
  return `The context went from ${formatCount(before)} to about ${formatCount(session.tokens)} tokens.`;
}
