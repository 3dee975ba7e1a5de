// The agents, and making one.
import { call } from "../connection.ts";
import { AskButton } from "../forms/form.tsx";
import type { Values } from "../forms/controls.tsx";
import { knownFolders } from "../forms/index.tsx";
import { agents } from "../home/inbox.tsx";
import { useLoad } from "../hooks.ts";
import { act } from "../kit/toasts.tsx";
import { go } from "../router.ts";
import { nthAvatar } from "./avatar.tsx";
import { AgentCards } from "./cards.tsx";
import { Inspector } from "./inspector.tsx";
import "./agents.css";

function Gallery() {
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
    await act(() => call("agents.saveAvatar", { agent: id, svg: nthAvatar(agents.value.length) }));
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
      <AgentCards agents={agents.value} />
    </div>
  );
}

export default function Agents({ path: [id, tab] }: { path: string[] }) {
  return id ? <Inspector key={id} id={id} tab={tab} /> : <Gallery />;
}
