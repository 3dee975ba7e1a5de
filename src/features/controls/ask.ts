import * as T from "../../base/json-schema.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { defineTool } from "../../plugin/tool.ts";

const UNANSWERED = "The user did not answer. Go on with your best guess, and say what you assumed.";

export const askTool = (api: PluginApi) =>
  defineTool({
    name: "ask",
    description: "Ask the user what only they can decide. They pick a choice or type an answer.",
    input: T.Object({ question: T.String(), choices: T.Optional(T.Array(T.String())) }),
    target: ({ question }) => question,
    effects: () => [],
    repeatable: true,
    async run({ question, choices = [] }, { signal }) {
      const answer = await api.ask(
        { kind: "choice", title: question, choices: choices.map((label) => ({ id: label, label })), freeText: true },
        signal,
      );
      const said = [answer?.choice, answer?.text].filter(Boolean).join(": ");
      return {
        content: said ? `The user answered: ${said}` : UNANSWERED,
        view: { type: "text", text: said || "Not answered" },
        keep: true,
      };
    },
  });
