// The controls that need more than a class from base.css.
import type { ComponentChildren, ComponentType } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import { type Loaded, useLoad } from "../hooks.ts";
import { href } from "../router.ts";
import { Icon, type IconName } from "./icons.tsx";
import { act, toast } from "./toasts.tsx";

/** An input method has the key. Of the Enter that confirms a candidate, Safari gives only the code. */
export const isComposing = (event: KeyboardEvent): boolean => event.isComposing || event.keyCode === 229;

interface ButtonProps {
  /** It is not called again until what it returns has settled. A failure is shown as a toast. */
  onClick(): unknown;
  kind?: "primary" | "quiet" | "danger";
  icon?: IconName;
  /** Needed where there is only an icon. */
  label?: string;
  pressed?: boolean;
  disabled?: boolean;
  children?: ComponentChildren;
}

export function Button({ onClick, kind, icon, label, pressed, disabled, children }: ButtonProps) {
  const [busy, setBusy] = useState(false);
  async function click(): Promise<void> {
    if (busy) return;
    setBusy(true);
    await act(onClick);
    setBusy(false);
  }
  return (
    <button
      type="button"
      class={children ? kind : `${kind ?? "quiet"} icon`}
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      aria-busy={busy}
      disabled={disabled}
      onClick={click}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** Over plain HTTP there is no clipboard interface, only the old command. */
export function CopyButton({ text }: { text: string }) {
  function copy(): void {
    const fill = (event: ClipboardEvent) => (event.clipboardData!.setData("text/plain", text), event.preventDefault());
    document.addEventListener("copy", fill, { once: true });
    if (isSecureContext) void act(() => navigator.clipboard.writeText(text));
    else document.execCommand("copy");
    document.removeEventListener("copy", fill);
    toast("Copied.");
  }
  return <Button icon="copy" label="Copy" onClick={copy} />;
}

/** The tab that a word of the route names, or else the first. */
export const tabFor = <Tab,>(tabs: Record<string, Tab>, word?: string): [name: string, tab: Tab] =>
  Object.entries(tabs).find(([name]) => name.toLowerCase() === word) ?? Object.entries(tabs)[0]!;

/** Links that look like tabs. Each leads to its own name below `place`. */
export const Tabs = (props: { label: string; place: string[]; tabs: object; current: string }) => (
  <nav class="tabs" aria-label={props.label}>
    {Object.keys(props.tabs).map((name) => (
      <a href={href(...props.place, name.toLowerCase())} aria-current={name === props.current ? "page" : undefined}>
        {name}
      </a>
    ))}
  </nav>
);

/** Open for as long as it is drawn. */
export function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const [element, before] = [dialog.current!, document.activeElement as HTMLElement | null];
    element.showModal();
    return () => void setTimeout(() => before?.focus());
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <div class="stack">
        <h2>{title}</h2>
        {children}
      </div>
      <Button icon="close" label="Close" onClick={onClose} />
    </dialog>
  );
}

export const Problem = ({ children }: { children: ComponentChildren }) => (
  <p class="notice error" role="alert">
    {children}
  </p>
);

/** Draws what has loaded, or else why it has not. */
export function Await<Value>(props: { loaded: Loaded<Value>; children(value: Value): ComponentChildren }) {
  const { loaded, children } = props;
  if (loaded.error) return <Problem>{loaded.error}</Problem>;
  return loaded.value === undefined ? <p class="empty loading">Loading…</p> : <>{children(loaded.value)}</>;
}

/** Keeps one faulty part, such as a plugin's view, from blanking the page. */
export function Guard({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary(console.error);
  return error ? <Problem>This cannot be drawn: {messageOf(error)}</Problem> : <>{children}</>;
}

/** A component whose chunk loads when it is first drawn. */
export function lazy<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): ComponentType<Props> {
  let known: { default: ComponentType<Props> } | undefined;
  const fetchIt = async () =>
    (known ??= await load().catch(() => Promise.reject(new Error("This part did not load. Reload the page."))));
  return (props) => {
    const loaded = useLoad(fetchIt, []);
    return (
      <Await loaded={{ ...loaded, value: known }}>
        {({ default: Part }) => (
          <Guard>
            <Part {...props} />
          </Guard>
        )}
      </Await>
    );
  };
}
