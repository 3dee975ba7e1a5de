// Help for small models: less to read, and slips in a call forgiven where they have one reading.
import { isLean } from "../../plugin/lean.ts";
import type { Plugin } from "../../plugin/plugin.ts";
import { textOf } from "../../protocol/parts.ts";
import { keysOf, slim, TINY_WINDOW } from "./slim.ts";

const LOOKS_LIKE_CALL = /<\/?tool_call>|<function=|"name":\s*"\w+",\s*"(arguments|parameters)":/;
const NOT_CALLED =
  "Nothing was run. To use a tool, send the call alone, with valid arguments and no words after it. If you have finished, give your answer.";
const NOT_AN_ANSWER =
  "Only tools give results. If the task is not done yet, call the next tool. Else say what you did.";

export const lean: Plugin = {
  name: "lean",
  setup(api) {
    let unlisted: string[] = [];
    let reminded = false;

    api.on("onEpoch", (draft, model) => {
      unlisted = isLean(api.settings, model) ? slim(draft, model.facts.window) : [];
    });

    api.on("beforeStep", async (turn) => {
      const isTiny = isLean(api.settings, turn.model) && turn.model.facts.window <= TINY_WINDOW;
      if (
        isTiny &&
        api.session.prompt.messages.every((message) => message.role === "user" && message.source !== "lean")
      )
        await (await import("./bearings.ts")).listWorkspace(api, turn);
    });

    // A tool that is only left off the list still works, since a skill or a hint may name it.
    api.on("routeCall", async (name, args) => {
      const listed = api.session.prompt.tools.map((spec) => spec.name);
      const named = api.tools().findLast((tool) => tool.name === name);
      const keys = named && keysOf(named);
      if (keys && listed.includes(name) && Object.keys(args).every((key) => keys.includes(key))) return;
      const usable = api.tools().filter((tool) => listed.includes(tool.name) || unlisted.includes(tool.name));
      const { meantArguments, meantTool } = await import("./slips.ts");
      const tool = named ?? meantTool(name, usable);
      return tool && usable.includes(tool) ? { tool, args: meantArguments(args, tool) } : undefined;
    });

    // A paid reply is left to run, since the bill for a stopped one would be unknown.
    api.on("watchReply", async ({ model }) => {
      if (isLean(api.settings, model) && !model.facts.price?.output)
        return (await import("./rambling.ts")).watchForRambling();
    });

    // What could be a call or an example is not run, and a result said back is no answer. The model is asked again, once.
    api.on("beforeTurnEnd", async (reply, { model }) => {
      if (reminded || !isLean(api.settings, model)) return;
      const { LOOKS_LIKE_RESULT } = await import("./rambling.ts");
      const words = textOf(reply.parts);
      const notice = LOOKS_LIKE_CALL.test(words) ? NOT_CALLED : LOOKS_LIKE_RESULT.test(words) && NOT_AN_ANSWER;
      if (!notice) return;
      reminded = true;
      api.tell(notice);
      return "continue";
    });
    api.on("afterTurn", () => void (reminded = false));
  },
};
