// The model's own list of steps. Its latest result is the list, which compaction keeps.
import * as T from "../../base/json-schema.ts";
import { UserError } from "../../base/errors.ts";
import { Choice } from "../../base/schema.ts";
import type { Plugin } from "../../plugin/plugin.ts";
import type { View } from "../../protocol/views.ts";

const STATES = { pending: "open", in_progress: "active", completed: "done" } as const;
const TodoInput = T.Object({
  todos: T.Array(T.Object({ content: T.String(), status: Choice(["pending", "in_progress", "completed"]) })),
});

export const todo: Plugin = {
  name: "todo",
  setup(api) {
    if (api.settings.bare) return;
    const latest = api.state(
      (): { view?: View } => ({}),
      (state, view: View) => void (state.view = view),
    );
    api.tool({
      name: "todo",
      description: "Replace your to-do list, for long tasks. Keep one item in progress.",
      input: TodoInput,
      target: ({ todos }) => `${todos.filter(({ status }) => status === "completed").length} of ${todos.length} done`,
      effects: () => [],
      run({ todos }) {
        if (todos.filter(({ status }) => status === "in_progress").length > 1)
          throw new UserError("The list was not changed: only one item can be in_progress.");
        const items = todos.map(({ content, status }) => ({ text: content, state: STATES[status] }));
        const view: View = { type: "list", items };
        latest.record(view);
        // The step is kept whole, so the list need not be said again.
        return { content: "Saved.", view, keep: "plan" };
      },
    });
    api.command({
      name: "todos",
      description: "Show the agent's to-do list",
      run: () => latest.current.view ?? "The agent has no to-do list.",
    });
  },
};
