// Agents in a list, for Home and for their own page.
import { formatCost } from "../../../base/format.ts";
import type { AgentSummary } from "../../../protocol/groups/agents.ts";
import { folderName } from "../kit/format.ts";
import { href } from "../router.ts";
import { Avatar } from "./avatar.tsx";

const STATES = {
  working: ["working", "accent"],
  asking: ["asks you", "primary"],
  unapproved: ["waits for approval", "primary"],
  broken: ["broken", "error"],
};

export function State({ agent: { state, pending } }: { agent: AgentSummary }) {
  const [words, tone] = (state !== "idle" ? STATES[state] : pending[0] && STATES.unapproved) ?? [];
  return words ? <span class={`badge ${tone}`}>{words}</span> : null;
}

const factsOf = ({ folder, workspace = folder, model, spentToday }: AgentSummary) =>
  [!workspace.startsWith(folder) && folderName(workspace), model, spentToday && `${formatCost(spentToday)} today`]
    .filter(Boolean)
    .join(" · ");

export const AgentCards = ({ agents }: { agents: AgentSummary[] }) => (
  <div class="tiles">
    {agents.map((agent) => (
      <a key={agent.id} class="card item agent" href={href("agents", agent.id)}>
        <Avatar agent={agent} still />
        <div class="grow">
          <div class="row">
            <strong class="clip">{agent.name}</strong>
            <State agent={agent} />
          </div>
          <p class="clip muted small">{agent.title ?? agent.description}</p>
          <p class="clip muted small">{factsOf(agent)}</p>
        </div>
      </a>
    ))}
  </div>
);
