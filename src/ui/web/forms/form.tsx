// The one form. It is drawn from a JSON Schema, and remembers which version of the values an edit began on.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import { Button, Dialog, Problem } from "../kit/controls.tsx";
import { toast } from "../kit/toasts.tsx";
import { unsent } from "../kit/unsent.ts";
import type { Schema, Values } from "./controls.tsx";
import { Fields } from "./fields.tsx";
import "./forms.css";

interface FormProps {
  /** Says which form it is, so that its edits are there again when the user comes back. Without one, they end with it. */
  name?: string;
  schema: Schema;
  values?: Values;
  fallbacks?: Values;
  /** Changes whenever `values` do. `onSubmit` gets the one that the user saw, so that the daemon can refuse a stale save. */
  version?: string;
  /** The button's words. With them, it can be pressed before any change. */
  verb?: string;
  onSubmit(values: Values, version: string): Promise<unknown>;
  /** Drawn below the fields. */
  preview?(values: Values): ComponentChildren;
}

type Draft = { values: Values; version: string; saved?: boolean } | undefined;
const isUnsaved = (draft: Draft) => draft !== undefined && !draft.saved;

export function Form({ name, schema, values = {}, fallbacks, version = "", verb, onSubmit, preview }: FormProps) {
  const held = unsent<Draft>(`form ${name}`, undefined, isUnsaved);
  const [problem, setProblem] = useState<string>();
  const [busy, setBusy] = useState(false);
  // What was saved stays in sight until the daemon's own account of it has come.
  const draft = held.value?.saved && held.value.version !== version ? undefined : held.value;
  const shown = draft ?? { values, version };
  const changed = isUnsaved(draft);

  useEffect(
    () => () => {
      if (name && isUnsaved(held.value)) toast("Your edits are not saved yet. They wait on the page that you left.");
      else held.value = undefined;
    },
    [name],
  );

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (busy || !(changed || verb)) return;
    setBusy(true);
    setProblem(undefined);
    await onSubmit(shown.values, shown.version).then(
      // What was typed meanwhile is not saved.
      () => held.value === shown && (held.value = { ...shown, saved: true }),
      (error: unknown) => setProblem(messageOf(error)),
    );
    setBusy(false);
  }

  /** Esc closes a dialog, also when it was meant for a list of suggestions. */
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape" && changed && !name && !confirm("Discard what you have typed?")) event.preventDefault();
  }

  return (
    <form class="form" onSubmit={submit} onKeyDown={onKeyDown}>
      <Fields
        name=""
        required
        schema={schema}
        value={shown.values}
        fallback={fallbacks}
        onChange={(next) => ((held.value = { values: next as Values, version: shown.version }), setProblem(undefined))}
      />
      {preview?.(shown.values)}
      <div class={`stack finish ${changed && !verb ? "changed" : ""}`}>
        {problem && <Problem>{problem}</Problem>}
        <div class="row">
          <button class={changed || verb ? "primary" : "muted"} aria-busy={busy} aria-disabled={!changed && !verb}>
            {verb ?? "Save"}
          </button>
          {changed && !verb && (
            <Button onClick={() => ((held.value = undefined), setProblem(undefined))}>
              {shown.version === version || busy ? "Discard" : "Discard, and show the newer values"}
            </Button>
          )}
        </div>
      </div>
    </form>
  );
}

type AskProps = Partial<FormProps> &
  Pick<FormProps, "onSubmit"> & { title: string; question?: string; onClose(): void };

/** A form, or only a question, in a dialog. It acts on what was there when it opened, and closes once that has worked. */
export function Ask({ title, question, onClose, ...given }: AskProps) {
  const [{ schema = {}, verb = "Save", onSubmit, ...rest }] = useState(given);
  return (
    <Dialog title={title} onClose={onClose}>
      {question && <p>{question}</p>}
      <Form {...rest} schema={schema} verb={verb} onSubmit={(...all) => onSubmit(...all).then(onClose)} />
    </Dialog>
  );
}

/** A button that opens an `Ask`. */
export function AskButton({
  button,
  ...ask
}: Omit<AskProps, "onClose"> & { button: Omit<Parameters<typeof Button>[0], "onClick"> }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {open && <Ask {...ask} onClose={() => setOpen(false)} />}
    </>
  );
}
