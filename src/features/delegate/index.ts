// `delegate`: sub-agents with a context of their own.
import * as T from "../../base/json-schema.ts";
import { once } from "../../base/once.ts";
import { Choice } from "../../base/schema.ts";
import { lineOf, type Plugin, type Turn } from "../../plugin/plugin.ts";
import type { Worktree } from "./worktree/worktree.ts";

const DelegateInput = T.Object({
  tasks: T.Optional(
    T.Array(
      T.Object({
        agent: T.String(),
        brief: T.String(),
        model: T.Optional(T.String()),
        worktree: T.Optional(T.Boolean({ description: "Edit a copy, merged back" })),
      }),
    ),
  ),
  background: T.Optional(T.Boolean({ description: "Reports arrive later" })),
  action: T.Optional(Choice(["list", "steer", "stop", "result", "merge"])),
  id: T.Optional(T.String()),
  text: T.Optional(T.String()),
});
export type DelegateInput = T.Static<typeof DelegateInput>;

export interface Task {
  id: string;
  /** The start of its brief. */
  about: string;
  /** The path of its session's log. */
  log: string;
  worktree?: Worktree;
}

/** What a session's log says of its sub-agents, and how its present turn stands. */
export interface Roster {
  tasks(): Map<string, Task>;
  /** Those whose report the model has not had. */
  owed(): Set<string>;
  record(entry: Task | { reported: string }): void;
  turn?: Turn;
}

export const delegate: Plugin = {
  name: "delegate",
  setup(api) {
    if (api.settings.bare || lineOf(api).length > api.settings.delegate.max_depth) return;
    const state = api.state(
      () => ({ tasks: new Map<string, Task>(), owed: new Set<string>() }),
      ({ tasks, owed }, entry: Task | { reported: string }) => {
        if ("reported" in entry) return void owed.delete(entry.reported);
        tasks.set(entry.id, entry);
        owed.add(entry.id);
      },
    );
    const roster: Roster = { tasks: () => state.current.tasks, owed: () => state.current.owed, record: state.record };
    const team = once(async () => (await import("./team.ts")).createTeam(api, roster));
    const ifOwed = () => (roster.owed().size > 0 ? team() : undefined);

    api.tool({
      name: "delegate",
      description:
        "Run tasks in parallel in sub-agents, which see only their brief, and get their reports. For big, separable work. " +
        "Agents: explore (reads), review (runs tests), worker (edits).",
      input: DelegateInput,
      target: ({ tasks = [], action, id = "" }) =>
        tasks.length > 0 ? [...new Set(tasks.map(({ agent }) => agent))].join(", ") : `${action ?? ""} ${id}`,
      effects: async (args) => (args.action === "merge" ? (await team()).mergeEffects(args.id) : []),
      run: async (args, context) => (await team()).run(args, context),
    });
    api.command({
      name: "agents",
      description: "Show the sub-agents, or stop one",
      argument: "[ID | stop ID]",
      run: async (argument) => (await team()).command(argument),
    });
    api.on("beforeStep", async (turn) => {
      roster.turn = turn;
      await (await ifOwed())?.deliver();
    });
    api.on("beforeTurnEnd", async () => (await ifOwed())?.beforeTurnEnd());
    api.on("afterTurn", async (turn) => {
      roster.turn = undefined;
      if (roster.tasks().size > 0) (await team()).afterTurn(turn);
    });
  },
};
