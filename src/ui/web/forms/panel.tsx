// Any panel, built in or a plugin's: its views, its items, its actions and its form.
import { useState } from "preact/hooks";
import { oneLine } from "../../../base/text.ts";
import type { PanelAction, PanelItem } from "../../../protocol/groups/settings.ts";
import type { Params } from "../../../protocol/methods.ts";
import type { View as ViewData } from "../../../protocol/views.ts";
import { call } from "../connection.ts";
import { useCall } from "../hooks.ts";
import { Await, Button, Guard } from "../kit/controls.tsx";
import { toast } from "../kit/toasts.tsx";
import { View } from "../views/view.tsx";
import { Dialogue } from "./dialogue.tsx";
import type { Values } from "./controls.tsx";
import { Ask, Form } from "./form.tsx";

const TONES = { ok: "success", skipped: "muted", broken: "error" };
const MOST_IN_A_TOAST = 160;

const Views = ({ views }: { views: ViewData[] }) => (
  <Guard>
    {views.map((view) => (
      <View view={view} />
    ))}
  </Guard>
);

/** `starts` is the command of an action to begin with. */
export function Panel({ workspace, panel, starts }: { workspace: string; panel: string; starts?: string }) {
  const [scope, setScope] = useState<Params<"settings.panel">["scope"]>("user");
  const place = { workspace, panel, scope };
  const page = useCall("settings.panel", place, ["settings"]);
  const [chosen, setChosen] = useState<{ action: PanelAction; title: string } | null>();
  const [outcome, setOutcome] = useState<ViewData[]>([]);
  const first = starts && page.value?.actions.find(({ command }) => command === starts);
  const open = chosen === undefined && first ? { action: first, title: first.label } : chosen;

  async function run(action: string, input?: Values, session?: string): Promise<void> {
    const { views } = await call("settings.act", { ...place, action, input, session }).finally(page.reload);
    const [view, more] = views;
    const brief = !more && view?.type === "text" && view.text.length <= MOST_IN_A_TOAST;
    if (brief) toast(view.text);
    setOutcome(brief ? [] : views);
  }

  function button(action: PanelAction, item?: PanelItem) {
    const { id, label, input, confirm, command } = action;
    const title = item ? `${label}: ${oneLine(item.name, 40)}` : label;
    const onClick = () => (input || confirm || command ? setChosen({ action, title }) : run(id));
    return (
      <Button key={label} kind={item && "quiet"} label={item && title} onClick={onClick}>
        {label}
      </Button>
    );
  }

  const row = (item: PanelItem) => (
    <li class="row wrap">
      <div class="grow">
        <p class="name">
          {item.state && <span class={`dot ${TONES[item.state]}`} role="img" aria-label={item.state} />}
          <span>{item.name}</span>
          {item.tag && <span class="badge">{item.tag}</span>}
        </p>
        <p class="muted small">{item.detail}</p>
      </div>
      <div class="row">{item.actions.map((action) => button(action, item))}</div>
    </li>
  );

  const close = () => setChosen(null);
  return (
    <Await loaded={page}>
      {({ about, warnings, views, items, actions, form, scoped }) => (
        <>
          {about && <p class="muted">{about}</p>}
          {warnings.map((text) => (
            <p class="notice warning">{text}</p>
          ))}
          <Views views={views} />
          {items?.[0] && <ul class="list rows">{items.map(row)}</ul>}
          {items?.length === 0 && <p class="card empty">None yet.</p>}
          <div class="row wrap">
            {actions.map((action) => button(action))}
            {form && scoped && (
              <label class="row muted scope">
                For
                <select value={scope} onChange={({ currentTarget }) => setScope(currentTarget.value as typeof scope)}>
                  <option value="user">all projects</option>
                  <option value="project">this project</option>
                </select>
              </label>
            )}
          </div>
          {outcome.length > 0 && (
            <div class="card stack" role="status">
              <Views views={outcome} />
            </div>
          )}
          {form && (
            <Form
              key={scope}
              name={JSON.stringify([panel, scope === "user" || workspace])}
              schema={form.input!}
              values={form.values}
              fallbacks={form.fallbacks}
              version={form.id}
              onSubmit={(input, id) => run(id, input)}
            />
          )}
          {open?.action.command ? (
            <Dialogue
              title={open.title}
              workspace={workspace}
              run={(session) => run(open.action.id, {}, session)}
              onClose={close}
            />
          ) : (
            open && (
              <Ask
                title={open.title}
                question={open.action.confirm}
                verb={open.action.values ? "Save" : open.action.label}
                schema={open.action.input}
                values={open.action.values}
                fallbacks={open.action.fallbacks}
                onSubmit={(input) => run(open.action.id, input)}
                onClose={close}
              />
            )
          )}
        </>
      )}
    </Await>
  );
}
