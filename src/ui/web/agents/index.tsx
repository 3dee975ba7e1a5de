// The agents, and making one.
import { formatCost } from "../../../base/format.ts";
import { call } from "../connection.ts";
import { AskButton } from "../forms/form.tsx";
import type { Values } from "../forms/controls.tsx";
import { knownFolders } from "../forms/index.tsx";
import { useCall, useLoad } from "../hooks.ts";
import { Await } from "../kit/controls.tsx";
import { folderName } from "../kit/format.ts";
import { act } from "../kit/toasts.tsx";
import { go, href } from "../router.ts";
import { Avatar, nthAvatar } from "./avatar.tsx";
import { Inspector, State } from "./inspector.tsx";
import "./agents.css";

function Gallery() {
  const agents = useCall("agents.list", {}, ["agents"]);
  const folders = useLoad(knownFolders, []).value;
  const properties = {
    name: { type: "string" },
    workspace: {
      type: "string",
      title: "Folder",
      description: "Where it works. Without one, it has a folder of its own",
      examples: folders,
    },
    role: { type: "string", contentMediaType: "text/markdown", description: "What it is for. This can wait" },
  };
  async function create(values: Values): Promise<void> {
    const { id } = await call("agents.create", values as { name: string });
    await act(() => call("agents.saveAvatar", { agent: id, svg: nthAvatar(agents.value?.length ?? 0) }));
    go("agents", id);
  }
  return (
    <div class="page stack">
      <div class="row">
        <h1 class="grow">Agents</h1>
        <AskButton
          button={{ kind: "primary", icon: "plus", children: "New agent" }}
          title="New agent"
          verb="Create"
          schema={{ properties, required: ["name"] }}
          onSubmit={create}
        />
      </div>
      <p class="muted">An agent has a role, a memory and one long conversation, and can work on a schedule.</p>
      <Await loaded={agents}>
        {(list) => (
          <div class="gallery">
            {list.map((agent) => (
              <a key={agent.id} class="card row" href={href("agents", agent.id)}>
                <Avatar agent={agent} still />
                <div class="grow">
                  <div class="row">
                    <h2 class="clip">{agent.name}</h2>
                    <State agent={agent} />
                  </div>
                  <p class="clip muted">{agent.title ?? agent.description}</p>
                  <p class="clip muted small">
                    {[
                      folderName(agent.workspace ?? ""),
                      agent.model,
                      agent.spentToday && `${formatCost(agent.spentToday)} today`,
                    ]
                      .filter(Boolean)
                      .join(" · ")}
                  </p>
                </div>
              </a>
            ))}
          </div>
        )}
      </Await>
    </div>
  );
}

export default function Agents({ path: [id, tab] }: { path: string[] }) {
  return id ? <Inspector key={id} id={id} tab={tab} /> : <Gallery />;
}
