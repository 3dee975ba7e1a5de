// The tool with which an agent changes its own definition, and the builder makes others.
import { UserError } from "../../base/errors.ts";
import * as T from "../../base/json-schema.ts";
import { Dictionary } from "../../base/schema.ts";
import { AGENT_FILE } from "../../config/agents.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { defineTool } from "../../plugin/tool.ts";
import { ProtocolError } from "../../protocol/errors.ts";
import { BUILDER } from "../builder.ts";
import type { Texts } from "../definition/files.ts";
import { masksOf } from "../definition/masks.ts";
import { editSource } from "../definition/source.ts";
import type { OwnFile, Site } from "../folders.ts";
import { diffOfChange } from "../history.ts";
import type { Household, Worn } from "../household.ts";

const own = {
  role: T.Optional(T.String({ description: "Replaces the whole role" })),
  keys: T.Optional(Dictionary(T.Unknown(), { description: "Front matter to set; null removes a key" })),
};
const BuilderInput = T.Object({
  agent: T.String({ description: "Its name" }),
  ...own,
  avatar: T.Optional(T.String({ description: "SVG" })),
});
type Order = Partial<T.Static<typeof BuilderInput>>;

export function defineAgentTool({ registry, edits, runs }: Household, api: PluginApi, { id }: Worn) {
  const builds = id === BUILDER;

  function subjectOf({ agent = id }: Order): Site & { texts?: Texts } {
    try {
      return registry.find(builds ? agent : id);
    } catch (error) {
      if (builds && error instanceof ProtocolError) return edits.siteFor(agent);
      throw error;
    }
  }

  /** Throws where the result would not be valid. */
  function plan(order: Order) {
    const { agent, role, keys, avatar } = order;
    const subject = subjectOf(order);
    const source = subject.texts?.[AGENT_FILE];
    const changes: Texts = avatar === undefined ? {} : { "avatar.svg": avatar };
    if (role !== undefined || keys)
      changes[AGENT_FILE] = editSource(source ?? "", { ...(!source && { name: agent }), ...keys }, role);
    else if (!source)
      throw new UserError(
        `There is no agent ${agent} yet. Give a role to make it. The agents are: ${registry
          .list()
          .map((each) => each.id)
          .slice(0, 100)
          .join(", ")}.`,
      );
    const isChange = Object.keys(changes).length > 0;
    if (isChange && runs.servesOutsiders(api.session.id))
      throw new UserError("A run that a webhook set off cannot change an agent.");
    edits.check(subject, subject.texts ?? {}, changes);
    return { subject, changes, isChange };
  }

  return defineTool({
    name: "define_agent",
    description: builds
      ? "Make or change an agent, once it is valid and the user agrees. With only its name, shows its AGENT.md."
      : "Change your own role or AGENT.md keys, from your next turn on. What widens your rights waits for the user. With nothing, shows the file.",
    input: (builds ? BuilderInput : T.Object(own)) as typeof BuilderInput,
    target: ({ agent }) => (builds ? agent : id),
    // Even a role is a way to use another agent's rights, so the builder asks in every mode.
    effects: (order) => (plan(order).isChange && builds ? [{ kind: "extend", what: `the agent ${order.agent}` }] : []),
    preview(order) {
      const { subject, changes } = plan(order);
      const files = Object.entries(changes) as [OwnFile, string][];
      return {
        type: "diff",
        files: files.map(([file, after]) => diffOfChange({ file, before: subject.texts?.[file], after })),
      };
    },
    run(order) {
      const { subject, changes, isChange } = plan(order);
      if (!isChange) return masksOf(subject.texts!).hide(subject.texts![AGENT_FILE]!);
      const { folder, pending } = edits.save(subject, changes, { by: "agent", agreed: builds });
      const waiting = pending.map(({ key }) => key).join(", ");
      return `Saved in ${folder}.${waiting && ` The change to ${waiting} waits for the user, who can run: snaffle agents approve ${subject.id}`}`;
    },
  });
}
