// What is around every page: the sidebar, the state of the connection, and the choice of page.
import { useEffect, useRef, useState } from "preact/hooks";
import { connections, link } from "./connection.ts";
import { SessionPage } from "./conversation/session.tsx";
import { Home } from "./home/home.tsx";
import { waitingCount } from "./home/inbox.tsx";
import { Sidebar } from "./home/sidebar.tsx";
import { Button, Guard, lazy } from "./kit/controls.tsx";
import { Icon } from "./kit/icons.tsx";
import { Toasts } from "./kit/toasts.tsx";
import { arrival, go, href, route } from "./router.ts";
import "./shell.css";

const Settings = lazy(() => import("./forms/index.tsx"));
const Agents = lazy(() => import("./agents/index.tsx"));

function Page() {
  const [section, ...path] = route.value;
  if (section === "s" && path[0]) return <SessionPage key={path[0]} id={path[0]} path={path.slice(1)} />;
  if (section === "agents") return <Agents path={path} />;
  if (section === "settings") return <Settings path={path} />;
  return <Home />;
}

addEventListener("keydown", (event) => {
  // In the terminal, Ctrl+K is the shell's.
  if (event.key !== "k" || !(event.ctrlKey || event.metaKey) || event.defaultPrevented) return;
  event.preventDefault();
  go();
  route.value = [];
  setTimeout(() => document.getElementById("search")?.focus());
});

const SignedOut = () => (
  <main class="gate stack">
    <h1 class="row brand">
      <Icon name="snaffle" /> snaffle
    </h1>
    <p>
      {arrival.has("spent") ? "That link has been used, or is over ten minutes old." : "This browser is not signed in."}
    </p>
    <p class="muted">
      Run <code>snaffle web</code> on the daemon's machine, and open the link that it prints.
    </p>
  </main>
);

export function Shell() {
  const [menu, setMenu] = useState(false);
  const main = useRef<HTMLElement>(null);
  useEffect(() => setMenu(false), [route.value]);
  if (link.value === "signed-out") return <SignedOut />;
  return (
    <div class={`shell ${menu ? "menu" : ""}`}>
      <button class="skip" onClick={() => main.current!.focus()}>
        Skip to the page
      </button>
      <header class="topbar row">
        <Button icon={menu ? "close" : "menu"} label="Menu" pressed={menu} onClick={() => setMenu(!menu)} />
        <a class="row brand" href={href()}>
          <Icon name="snaffle" /> snaffle
        </a>
        {waitingCount.value > 0 && (
          <a class="badge primary" href={href()}>
            {waitingCount} waiting
          </a>
        )}
      </header>
      <nav
        class="sidebar"
        aria-label="Main"
        onClick={({ target }) => (target as Element).closest("a") && setMenu(false)}
      >
        {connections.value > 0 && <Sidebar />}
      </nav>
      <main ref={main} tabIndex={-1}>
        {link.value === "down" && (
          <p class="offline warning" role="status">
            The daemon is out of reach. Trying again… If it has stopped, run <code>snaffle web</code>.
          </p>
        )}
        {connections.value > 0 && (
          <Guard key={route.value[0]}>
            <Page />
          </Guard>
        )}
      </main>
      <Toasts />
    </div>
  );
}
