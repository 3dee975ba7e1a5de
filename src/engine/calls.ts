// The tool pipeline: check the arguments, pass the gate, log, run, log.
import { messageOf } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import type { Turn } from "../plugin/plugin.ts";
import type { Permit, Verdict } from "../plugin/services.ts";
import { type Call, INNER_CALL, onlyReads, type ToolResult } from "../plugin/tool.ts";
import type { CallPart } from "../protocol/content.ts";
import { toParts } from "../protocol/parts.ts";
import type { OpenSession } from "../session/session.ts";
import { prepareCall } from "./arguments.ts";
import type { Engine } from "./engine.ts";

const CUT_OFF =
  "Not run: your reply reached the output limit, so this call may be incomplete. Send it again, in smaller pieces if it is long.";
const INTERRUPTED = "Interrupted, and the outcome is unknown. Check what it did before you run it again.";
const NEVER_STARTED = "Interrupted before it started: it was not run.";
/** How long a stopped tool may take to hand in what it has. */
const GRACE_MS = 2000;

const failure = (content: string): ToolResult => ({ content, isError: true });
const failureFrom = (error: unknown) => failure(messageOf(error));

/** Reads run side by side. Any other call waits for those before it, and holds back those after it. */
export async function runCalls(engine: Engine, parts: CallPart[], turn: Turn, cutOff = false): Promise<void> {
  const { session } = engine;
  const reads: Promise<unknown>[] = [];
  for (const part of parts) {
    if (turn.signal.aborted) break;
    const call = cutOff ? failure(CUT_OFF) : await prepareCall(engine, part, turn.signal).catch(failureFrom);
    if ("content" in call) {
      finish(session, part.id, "", call);
    } else if (onlyReads(call)) {
      reads.push(
        runCall(engine, call, turn).catch((error: unknown) =>
          turn.abort({ outcome: "error", reason: messageOf(error) }),
        ),
      );
    } else {
      await Promise.all(reads);
      await runCall(engine, call, turn);
    }
  }
  await Promise.all(reads);
}

/** A call that a plugin makes. It takes the same way as the model's, but its result is for the plugin alone. */
export async function callTool(
  engine: Engine,
  name: string,
  args: object,
  turn: Turn,
  id = INNER_CALL + randomId(),
): Promise<ToolResult> {
  const part = { type: "call", id, name, args: JSON.stringify(args) } as const;
  const call = await prepareCall(engine, part, turn.signal).catch(failureFrom);
  return "content" in call ? call : runCall(engine, call, turn);
}

async function runCall(engine: Engine, call: Call, turn: Turn): Promise<ToolResult> {
  const { session } = engine;
  const { id: callId, target } = call;
  const permit = await seekPermit(engine, call, turn).catch(failureFrom);
  if (turn.signal.aborted) return finish(session, callId, target, failure(NEVER_STARTED));
  if ("content" in permit) return finish(session, callId, target, permit);
  if (!permit.allowed) return finish(session, callId, target, refusal(call, permit));

  const { at } = session.append({ type: "tool.started", callId, target });
  const running = runThroughHooks(engine, call, permit, turn).catch((error: unknown) =>
    turn.signal.aborted ? failure(INTERRUPTED) : failureFrom(error),
  );
  return finish(session, callId, target, await unlessStuck(running, turn.signal), Math.max(0, Date.now() - at));
}

async function seekPermit({ registry, gate }: Engine, call: Call, { signal }: Turn): Promise<Permit> {
  const { tool, target, effects, args } = call;
  const objections: Verdict[] = [];
  for (const hook of registry.hooks.authorize) {
    const verdict = await hook(call);
    if (verdict && verdict.decision !== "allow") objections.push(verdict);
  }
  return gate.permit({ tool: tool.name, target, effects, objections, signal, preview: () => tool.preview?.(args) });
}

function refusal({ tool, target }: Call, { reason = "", remedy }: Permit): ToolResult {
  const content = `Refused: ${reason}\nDo not look for another way to do the same thing. Go on with what you can do without it, and say what is left.`;
  return { ...failure(content), denial: { tool: tool.name, target, reason, remedy } };
}

async function runThroughHooks(
  { session, registry }: Engine,
  call: Call,
  { unsandboxed }: Permit,
  turn: Turn,
): Promise<ToolResult> {
  async function run(): Promise<ToolResult> {
    turn.signal.throwIfAborted();
    const progress = (text: string) => session.push({ type: "output", callId: call.id, text });
    const result = await call.tool.run(call.args, {
      callId: call.id,
      signal: turn.signal,
      effects: call.effects,
      unsandboxed,
      progress,
    });
    return typeof result === "string" ? { content: result } : result;
  }
  return registry.hooks.aroundTool.reduceRight<typeof run>((next, hook) => () => hook(call, next, turn), run)();
}

/** A tool that ignores its signal must not keep the user from stopping the turn. */
function unlessStuck(running: Promise<ToolResult>, signal: AbortSignal): Promise<ToolResult> {
  return new Promise((resolve) => {
    let timer: NodeJS.Timeout | undefined;
    const giveUpSoon = () => (timer = setTimeout(resolve, GRACE_MS, failure(INTERRUPTED)));
    signal.addEventListener("abort", giveUpSoon);
    void running.then((result) => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUpSoon);
      resolve(result);
    });
  });
}

function finish(session: OpenSession, callId: string, target: string, result: ToolResult, ms = 0): ToolResult {
  const { content, isError = false, view, denial, keep } = result;
  const parts = toParts(content.length > 0 ? content : "(no output)");
  session.append({ type: "tool.finished", callId, target, parts, isError, view, denial, keep, ms });
  return result;
}

/** Every call needs a result before the next request, even one that an interruption or a crash cut short. */
export function closeOpenCalls(session: OpenSession): void {
  const { open } = session.context;
  for (const { id } of open?.calls ?? []) {
    const target = open?.started.get(id);
    if (!open?.results.has(id))
      finish(session, id, target ?? "", failure(target === undefined ? NEVER_STARTED : INTERRUPTED));
  }
}
