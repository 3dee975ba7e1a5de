// `--json-schema`: the turn's answer is one JSON value that fits a schema.
import { resolve } from "node:path";
import { once } from "../../base/once.ts";
import type { Plugin } from "../../plugin/plugin.ts";
import { textOf } from "../../protocol/parts.ts";

const RETRIES = 3;

export const structured: Plugin = {
  name: "structured",
  setup(api) {
    const file = api.settings.json_schema;
    if (file === undefined) return;
    const load = once(() => import("./answer.ts"));
    const schema = once(async () => (await load()).readSchema(resolve(api.places.workspace, file)));
    let misses = 0;

    api.on("onInput", async () => void (await schema()));
    api.context({
      name: "answer format",
      text: async () =>
        `Your final reply must be one JSON value that fits this schema, and nothing else:\n${JSON.stringify(await schema())}`,
    });

    api.on("beforeTurnEnd", async (reply, { report }) => {
      const { json, value, problem } = (await load()).readAnswer(textOf(reply.parts), await schema());
      if (problem === undefined) {
        report.structured = value;
        // The model's own text, in which a long number keeps every digit.
        report.result = json;
        return;
      }
      if (++misses > RETRIES)
        return { outcome: "error", reason: `After ${misses} tries, the answer still does not fit ${file}. ${problem}` };
      api.tell(`Your reply does not fit the schema. ${problem}\nReply again with only the JSON.`);
      return "continue";
    });
    api.on("afterTurn", () => void (misses = 0));
  },
};
