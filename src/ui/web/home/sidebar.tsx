import { signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import type { ListedSession } from "../../../protocol/groups/home.ts";
import { startSession } from "../conversation/actions.ts";
import { useCall } from "../hooks.ts";
import { Button } from "../kit/controls.tsx";
import { ago } from "../kit/format.ts";
import { Icon, type IconName } from "../kit/icons.tsx";
import { go, href, route } from "../router.ts";
import { isWaiting, notify, waitingCount } from "./inbox.tsx";

const THEMES = ["auto", "light", "dark"];
const theme = signal(localStorage.getItem("theme") ?? "auto");
theme.subscribe((name) => localStorage.setItem("theme", (document.documentElement.dataset.theme = name)));

export function SessionState({ id, running, updatedAt }: ListedSession) {
  if (isWaiting(id)) return <span class="badge primary">asks</span>;
  return running ? (
    <span class="dot busy" role="img" aria-label="at work" />
  ) : (
    <span class="muted small when">{ago(updatedAt)}</span>
  );
}

export function Sidebar() {
  const { value: sessions = [] } = useCall("home.sessions", { limit: 20 }, ["sessions"]);
  const [section = "", shownId] = route.value;
  const folder = () =>
    sessions.find(({ id }) => id === shownId)?.workspace ?? localStorage.getItem("folder") ?? sessions[0]?.workspace;

  const wereRunning = useRef<string[]>([]);
  useEffect(() => {
    for (const { id, title, running } of sessions)
      if (!running && wereRunning.current.includes(id))
        notify({ title, text: "The agent has stopped.", link: href("s", id) }, id);
    wereRunning.current = sessions.flatMap(({ id, running }) => (running ? id : []));
  }, [sessions]);

  const place = (name: string, icon: IconName, text: string) => (
    <a class="item" href={href(name)} aria-current={section === name ? "page" : undefined}>
      <Icon name={icon} />
      <span class="grow">{text}</span>
      {!name && waitingCount.value > 0 && (
        <span class="badge primary" title="Waiting for you">
          {waitingCount}
        </span>
      )}
    </a>
  );

  return (
    <>
      <Button icon="plus" onClick={() => (folder() ? startSession({ workspace: folder()! }) : go())}>
        New session
      </Button>
      {place("", "home", "Home")}
      {place("agents", "agent", "Agents")}
      {place("settings", "settings", "Settings")}
      {sessions.length > 0 && <h2>Recent</h2>}
      <div class="scroll grow">
        {sessions.map((each) => (
          <a
            key={each.id}
            class="item"
            href={href("s", each.id)}
            title={each.workspace}
            aria-current={each.id === shownId ? "page" : undefined}
          >
            <span class="clip grow">{each.title || "Untitled"}</span>
            <SessionState {...each} />
          </a>
        ))}
      </div>
      <Button
        kind="quiet"
        icon="theme"
        onClick={() => (theme.value = THEMES[(THEMES.indexOf(theme.value) + 1) % THEMES.length]!)}
      >
        Theme: {theme}
      </Button>
    </>
  );
}
