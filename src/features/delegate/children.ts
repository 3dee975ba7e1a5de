// Starting sub-agents, within the limits of the whole tree.
import { messageOf, UserError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { type Child, lineOf, type PluginApi, type Turn } from "../../plugin/plugin.ts";
import { ERROR_CODES, ProtocolError } from "../../protocol/errors.ts";
import type { DelegateInput, Roster, Task } from "./index.ts";
import { mergeBack } from "./worktree/merge.ts";
import { createWorktree, type Worktree } from "./worktree/worktree.ts";

type Order = NonNullable<DelegateInput["tasks"]>[number];

export interface Running {
  task: Task;
  child: Child;
  /** It has not been given its brief yet, so more words can join that. */
  brief?: string;
  /** Settles once its turn has ended, or it has been closed. */
  ended: Promise<void>;
}

const ROLE =
  "You are a sub-agent, and cannot ask questions. Your last reply is all that is passed on: make it a short, complete report.";
const IN_WORKTREE =
  "Your workspace is a copy without git-ignored files. Leave your changes uncommitted: they are merged back.";

/** By root session: how many sub-agents have started since the user last spoke. */
const started = new WeakMap<object, { count: number }>();

function countAgainstTree(api: PluginApi, more: number): void {
  const root = lineOf(api)[0]!;
  const tally = started.get(root.session) ?? { count: 0 };
  if (!started.has(root.session)) root.on("onInput", ({ source }) => void (source === "user" && (tally.count = 0)));
  started.set(root.session, tally);
  const left = api.settings.delegate.max_children - tally.count;
  if (more > left)
    throw new UserError(`Nothing was started: only ${left} more sub-agents are allowed (delegate.max_children).`);
  tally.count += more;
}

/** The model may pick a cheaper model, but not another account to pay for it. */
async function modelFor(api: PluginApi, wanted: string): Promise<string> {
  const provider = `${(await api.model()).name.split("/")[0]}/`;
  return wanted.startsWith(provider) ? wanted : provider + wanted;
}

/** A parent names files by their full paths, which lead out of a child's worktree. */
export const inWordsOf = ({ places }: PluginApi, { worktree }: Task, text: string): string =>
  text.replaceAll(places.workspace, (found, at: number) =>
    !worktree || /^([\w-]|\.\w)/.test(text.slice(at + found.length)) ? found : worktree.path,
  );

async function openChild(api: PluginApi, id: string, order: Order, worktree?: Worktree, turn?: Turn) {
  const { settings } = api;
  const child = await api.spawnSession({
    name: id,
    worktree: worktree?.path,
    turn,
    settings: {
      profile: order.agent,
      ...(order.model && { model: await modelFor(api, order.model) }),
      json_schema: undefined,
      // The whole task's check may well be red until every part is done, so a child is not sent back to mend it.
      verify_attempts: 0,
      ...(worktree && { verify: undefined, undo: { ...settings.undo, enabled: false } }),
    },
  });
  child.context({ name: "place in the team", text: () => (worktree ? `${ROLE} ${IN_WORKTREE}` : ROLE) });
  child.on("beforeStep", ({ report: { steps } }) => {
    const { max_steps } = settings.delegate;
    if (steps >= max_steps)
      return { outcome: "limit", reason: `It reached its limit of ${steps} steps (delegate.max_steps).` };
    if (steps > 0 && steps === max_steps - 1) child.tell("One step is left. Report now what is done and what is not.");
  });
  const ended = new Promise<void>((end) => {
    child.on("onClose", end);
    child.session.listen(({ event, failure }) => (event?.type === "turn.ended" || failure) && end());
  });
  const task = { id, about: oneLine(order.brief, 80), log: child.session.path, worktree };
  return { task, child, brief: inWordsOf(api, task, order.brief), ended } satisfies Running;
}

/** Gives a function that opens every child before any starts, so that one bad task starts nothing. */
export function createOpener(api: PluginApi, roster: Roster) {
  let serial = 0;
  return async (orders: Order[], turn: Turn | undefined, signal: AbortSignal): Promise<Running[]> => {
    if (orders.some(({ brief }) => !brief.trim())) throw new UserError("Nothing was started: a brief is empty.");
    // The gate saw the agents as one list, which a rule such as Task(explore) does not fit.
    const agents = new Set(orders.map(({ agent }) => agent));
    for (const target of agents.size > 1 ? agents : []) {
      const { allowed, reason } = await api.gate.permit({ tool: "delegate", target, effects: [], signal });
      if (!allowed) throw new UserError(`Nothing was started. ${reason}`);
    }
    const [opened, worktrees]: [Running[], Worktree[]] = [[], []];
    countAgainstTree(api, orders.length);
    const serialBefore = (serial = Math.max(serial, roster.tasks().size));
    try {
      for (const order of orders) {
        const id = `${order.agent}-${++serial}`;
        // A reader needs no copy, and may not add a branch to the repository.
        const worktree = order.worktree && !api.readOnly ? await createWorktree(api, id) : undefined;
        if (worktree) worktrees.push(worktree);
        opened.push(await openChild(api, id, order, worktree, turn));
        signal.throwIfAborted();
      }
      return opened;
    } catch (error) {
      countAgainstTree(api, -orders.length);
      serial = serialBefore;
      await Promise.all(opened.map(({ child }) => child.close()));
      for (const worktree of worktrees) await mergeBack(api, worktree, () => false);
      throw new UserError(`Nothing was started. ${messageOf(error)}`);
    }
  };
}

/** Gives a function that runs a child to its end once there is room for it. */
export function createRunner(api: PluginApi): (running: Running) => Promise<void> {
  const waiting = new Set<() => void>();
  let busy = 0;
  function admit(): void {
    for (const go of waiting) if (busy < api.settings.delegate.max_parallel && waiting.delete(go)) go();
  }
  return async (running) => {
    const { child, ended } = running;
    let begun = false;
    function go(): void {
      const { brief = "" } = running;
      [begun, running.brief] = [true, undefined];
      busy++;
      child
        .send(brief)
        .catch((error: unknown) => {
          if (error instanceof ProtocolError && error.code === ERROR_CODES.closed) return;
          child.note(messageOf(error), { level: "warning" });
          return child.close();
        })
        .catch(() => {});
    }
    waiting.add(go);
    admit();
    await ended;
    waiting.delete(go);
    await child.close().catch(() => {});
    if (begun) busy--;
    admit();
  };
}
