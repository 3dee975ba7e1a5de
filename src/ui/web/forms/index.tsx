// The settings: a list of panels, for one project at a time. `#/settings/setup` starts the wizard.
import { signal } from "@preact/signals";
import { call } from "../connection.ts";
import { useCall, useLoad } from "../hooks.ts";
import { Await, Problem } from "../kit/controls.tsx";
import { folderName } from "../kit/format.ts";
import { go, href } from "../router.ts";
import { Panel } from "./panel.tsx";

const picked = signal<string>();

/** The folders that the user works in, the likeliest first. */
export async function knownFolders(): Promise<string[]> {
  const [{ workspace }, projects] = await Promise.all([call("daemon.status", {}), call("home.projects", {})]);
  return [...new Set([localStorage.getItem("folder") ?? workspace, ...projects, workspace])];
}

function Sections({ folders, path: [named = "model"] }: { folders: string[]; path: string[] }) {
  const workspace = picked.value ?? folders[0]!;
  const { value: panels = [], error } = useCall("settings.panels", { workspace }, ["settings"]);
  const name = named === "setup" ? "model" : named;
  const groups = [...new Set(panels.map(({ group }) => group))];
  const within = (group: string) => panels.filter((panel) => panel.group === group);
  return (
    <div class="settings">
      <nav aria-label="Settings">
        <label class="field">
          <small>Project</small>
          <select value={workspace} onChange={({ currentTarget }) => (picked.value = currentTarget.value)}>
            {folders.map((folder) => (
              <option value={folder}>
                {folderName(folder)} ({folder})
              </option>
            ))}
          </select>
        </label>
        <label class="field narrow">
          <small>Page</small>
          <select value={name} onChange={({ currentTarget }) => go("settings", currentTarget.value)}>
            {groups.map((group) => (
              <optgroup label={group}>
                {within(group).map((panel) => (
                  <option value={panel.name}>{panel.title}</option>
                ))}
              </optgroup>
            ))}
          </select>
        </label>
        {groups.map((group) => (
          <div class="group">
            <p class="muted small">{group}</p>
            {within(group).map((panel) => (
              <a
                class="item"
                href={href("settings", panel.name)}
                aria-current={panel.name === name ? "page" : undefined}
              >
                {panel.title}
              </a>
            ))}
          </div>
        ))}
      </nav>
      <div class="page stack" key={`${workspace} ${named}`}>
        <h1>{panels.find((panel) => panel.name === name)?.title ?? "Settings"}</h1>
        {error ? (
          <Problem>{error}</Problem>
        ) : (
          <Panel workspace={workspace} panel={name} starts={named === "setup" ? named : undefined} />
        )}
      </div>
    </div>
  );
}

export default function Settings({ path }: { path: string[] }) {
  return <Await loaded={useLoad(knownFolders, [])}>{(folders) => <Sections folders={folders} path={path} />}</Await>;
}
