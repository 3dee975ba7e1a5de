// One session's sub-agents: what the model and the user can do with them, and how their reports get back.
import { UserError } from "../../base/errors.ts";
import type { PluginApi, Turn } from "../../plugin/plugin.ts";
import type { Effect, ToolContext, ToolResult } from "../../plugin/tool.ts";
import { textOf, toParts } from "../../protocol/parts.ts";
import type { View } from "../../protocol/views.ts";
import { createOpener, createRunner, inWordsOf, type Running } from "./children.ts";
import type { DelegateInput, Roster, Task } from "./index.ts";
import { factsOf, reportOn, statusOf } from "./report.ts";
import { isUntouched, keptBecause, mergeBack, pathsToMerge } from "./worktree/merge.ts";
import type { Worktree } from "./worktree/worktree.ts";

/** How often reports may wake an idle session before the user speaks again. */
const MOST_WAKES = 5;
const LONGEST_REPORT = 12_000;

export function createTeam(api: PluginApi, roster: Roster) {
  const live = new Map<string, Running & { done: Promise<void> }>();
  const open = createOpener(api, roster);
  const runToEnd = createRunner(api);
  const changedByChildren = new Set<string>();
  let wakes = 0;
  api.on("onInput", ({ source }) => void (source === "user" && (wakes = 0)));

  const finished = () => [...roster.owed()].filter((id) => !live.has(id)).map(find);

  function find(id = ""): Task {
    const task = roster.tasks().get(id);
    if (task) return task;
    throw new UserError(
      `There is no sub-agent "${id}". There are: ${[...roster.tasks().keys()].join(", ") || "none"}.`,
    );
  }

  function launch(running: Running, background: boolean, { progress }: ToolContext): Promise<void> {
    const { task, child } = running;
    roster.record(task);
    child.session.listen(({ event }) => {
      if (event?.type === "note.shown" && event.level === "warning") api.note(`${task.id}: ${event.text}`, event);
      if (event?.type === "tool.started" && !background) progress(`${task.id}: ${event.target}\n`);
    });
    const letSleep = api.keepAwake();
    const done = runToEnd(running)
      .then(() => {
        live.delete(task.id);
        const facts = factsOf(task);
        const stranded = task.worktree && facts.ended?.outcome !== "done" && `\nIts worktree is ${task.worktree.path}`;
        const status = `${task.id}: ${statusOf(facts, false)}${stranded || ""}`;
        if (background || stranded || !api.attended) api.note(status);
        else progress(`${status}\n`);
        wakeIfIdle();
      })
      // Only a log that cannot be written fails here, and the next turn says so.
      .catch(() => {})
      .finally(letSleep);
    live.set(task.id, Object.assign(running, { done }));
    return done;
  }

  async function start({ tasks = [], background = false }: DelegateInput, context: ToolContext): Promise<ToolResult> {
    // With nobody there to go on afterwards, the turn waits for background work too.
    const opened = await open(tasks, background && api.attended ? undefined : roster.turn, context.signal);
    const done = Promise.all(opened.map((running) => launch(running, background, context)));
    const started = opened.map(({ task }) => task);
    if (background) {
      const ids = started.map(({ id }) => id).join(", ");
      return {
        content: `Started ${ids}. Go on with other work, or end your reply: their reports will come.`,
        view: viewOf(started),
      };
    }
    await done;
    // The reports stay owed, since this result may come too late for the turn.
    if (context.signal.aborted)
      return { content: "Interrupted. The reports follow.", view: viewOf(started), isError: true };
    return { content: await collect(started), view: viewOf(started), keep: true };
  }

  /** A call of the parent's own, so that the gate, the hooks and undo all see it. */
  async function mergeOf({ id, worktree }: Task, finishedWell: boolean): Promise<string | undefined> {
    if (!worktree) return undefined;
    if (!finishedWell && !(await isUntouched(api, worktree)))
      return keptBecause(worktree, 'the task is incomplete. Action "merge" takes its changes as they are');
    const { content, isError } = await api.callTool("delegate", { action: "merge", id }, roster.turn!);
    return [textOf(toParts(content)), isError && keptBecause(worktree, "it was not merged")].filter(Boolean).join("\n");
  }

  async function collect(tasks: Task[]): Promise<string> {
    const reports: string[] = [];
    for (const task of tasks) {
      const facts = factsOf(task);
      const merge = await mergeOf(task, facts.ended?.outcome === "done");
      reports.push(reportOn(task, facts, false, { longest: LONGEST_REPORT, merge }));
      roster.turn!.report.denials.push(...facts.denials);
      if (!task.worktree) for (const file of facts.ended?.filesChanged ?? []) changedByChildren.add(file);
    }
    for (const { id } of tasks) roster.record({ reported: id });
    return reports.join("\n\n");
  }

  function wakeIfIdle(): void {
    const ready = roster.turn || !api.attended ? [] : finished();
    // Whoever stopped a child does not want the agent to carry on by itself.
    const ids = ready
      .filter((task) => (factsOf(task).ended?.outcome ?? "interrupted") !== "interrupted")
      .map(({ id }) => id);
    if (ids.length === 0) return;
    if (++wakes > MOST_WAKES) api.note("The agent gets the report with your next message.");
    else api.send(`Finished: ${ids.join(", ")}.`).catch(() => {});
  }

  function viewOf(tasks: Task[]): View {
    const items = tasks.map((task) => {
      const status = live.get(task.id)?.brief ? "waiting" : statusOf(factsOf(task), live.has(task.id));
      const state = live.has(task.id) ? "active" : status === "completed" ? "done" : "failed";
      return { text: `${task.id}: ${task.about}`, detail: status, state } as const;
    });
    return { type: "list", items };
  }

  const everyone = () => [...roster.tasks().values()];
  const resultOf = (task: Task) => reportOn(task, factsOf(task), live.has(task.id));

  async function stop(task: Task): Promise<void> {
    const running = live.get(task.id);
    await running?.child.close();
    await running?.done;
  }

  async function run(args: DelegateInput, context: ToolContext): Promise<string | ToolResult> {
    const { action, tasks = [], text = "" } = args;
    if (tasks.length > 0) return start(args, context);
    if (!action) throw new UserError("Give tasks, or an action.");
    if (action === "list") {
      const lines = everyone().map(
        (task) => `${task.id} (${task.about}): ${statusOf(factsOf(task), live.has(task.id))}`,
      );
      return { content: lines.join("\n") || "There are no sub-agents.", view: viewOf(everyone()) };
    }
    const task = find(args.id);
    const running = live.get(task.id);
    if (action === "steer") {
      if (!running || factsOf(task).ended) throw new UserError(`${task.id} has ended. Start another with a new brief.`);
      if (!text.trim()) throw new UserError("Give the words in text.");
      const words = inWordsOf(api, task, text);
      if (running.brief) running.brief += `\n\n${words}`;
      else await running.child.send(words);
      return `${task.id} reads it before its next step.`;
    }
    if (action === "merge") {
      const judged = new Set(context.effects.map((effect) => "path" in effect && effect.path));
      return (await mergeBack(api, worktreeOf(task), (path) => judged.has(path))).text;
    }
    if (action === "stop") await stop(task);
    const isOwed = finished().includes(task) && action === "stop";
    return { content: isOwed ? await collect([task]) : resultOf(task), keep: true };
  }

  function worktreeOf({ id, worktree }: Task): Worktree {
    if (!worktree || live.has(id)) throw new UserError(`${id} ${worktree ? "is still running" : "has no worktree"}.`);
    return worktree;
  }

  return {
    run,

    async mergeEffects(id: string | undefined): Promise<Effect[]> {
      return (await pathsToMerge(api, worktreeOf(find(id)))).map((path) => ({ kind: "write", path }));
    },

    async command(argument: string): Promise<string | View> {
      const [first, second] = argument.trim().split(/\s+/);
      if (first === "stop") await Promise.all((second ? [find(second)] : everyone()).map(stop));
      else if (first) return `${resultOf(find(first))}\n\nIts log: ${find(first).log}`;
      return roster.tasks().size > 0 ? viewOf(everyone()) : "This session has no sub-agents.";
    },

    async deliver(): Promise<void> {
      const ready = finished();
      if (ready.length > 0) api.tell(`Sub-agents report:\n\n${await collect(ready)}`, { keep: true });
    },

    async beforeTurnEnd(): Promise<"continue" | void> {
      if (!api.attended && finished().length === 0) await Promise.race([...live.values()].map(({ done }) => done));
      if (finished().length > 0) return "continue";
    },

    afterTurn({ report }: Turn): void {
      report.filesChanged = [...new Set([...report.filesChanged, ...changedByChildren])].sort();
      changedByChildren.clear();
      if (report.outcome === "done" || report.outcome === "blocked") wakeIfIdle();
    },
  };
}
