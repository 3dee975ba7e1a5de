// Where the user writes, attaches, and chooses how the session runs.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { UserError } from "../../../base/errors.ts";
import { formatCost } from "../../../base/format.ts";
import type { Attachment } from "../../../protocol/methods.ts";
import { textOf } from "../../../protocol/parts.ts";
import { wordAt } from "../../shared/completion.ts";
import { percent } from "../../shared/shares.ts";
import { Button, isComposing } from "../kit/controls.tsx";
import { Icon } from "../kit/icons.tsx";
import { act } from "../kit/toasts.tsx";
import type { Actions } from "./actions.ts";
import { useCompleter } from "./completer.tsx";

const MOST_FILE_MEGABYTES = 30;
const hasKeyboard = () => !matchMedia("(pointer: coarse)").matches;

async function attachmentOf(file: File): Promise<Attachment> {
  if (!/^image\/|\/pdf$/.test(file.type))
    throw new UserError(`${file.name} is not a picture or a PDF. Mention a file of the project with @.`);
  if (file.size > MOST_FILE_MEGABYTES * 2 ** 20) throw new UserError(`${file.name} is over ${MOST_FILE_MEGABYTES} MB.`);
  const reader = new FileReader();
  await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }).readAsDataURL(file));
  return { label: file.name, base64: String(reader.result).split(",")[1]! };
}

function Pickers({ session, run, pickMode }: Actions) {
  const { model, thinking, profile, permission, contextTokens = 0, window, cost, sandbox } = session.status.value ?? {};
  const picker = (name: string, value: string | null | undefined, pick: () => unknown) => (
    <Button kind={value === "yolo" ? "danger" : "quiet"} label={value ? `${name}: ${value}` : name} onClick={pick}>
      <span class="clip">{value ?? name}</span>
      <Icon name="chevron" />
    </Button>
  );
  return (
    <div class="pickers small">
      {picker("Model", model?.replace(/^[^/]*\//, ""), () => run("model", "", false))}
      {thinking && picker("Thinking", thinking, () => run("thinking", "", false))}
      {picker("Profile", profile, () => run("agent", "", false))}
      {picker("Mode", permission, pickMode)}
      {sandbox === "none" && <span class="warning">no sandbox</span>}
      {window && contextTokens > 0 && (
        <span class="figures">
          <Button kind="quiet" onClick={() => run("context")}>
            {percent(contextTokens, window)} of context{cost ? ` · ${formatCost(cost)}` : ""}
          </Button>
        </span>
      )}
    </div>
  );
}

function SendOrStop({ session, working, attachments, submit, stop }: Actions) {
  const busy = (session.current.runningSince && session.status.value) || working.value > 0;
  const empty = !session.draft.value.trim() && attachments.value.length === 0;
  return (
    <>
      {busy && <Button icon="stop" kind="danger" label="Stop" onClick={stop} />}
      <Button icon="send" kind="primary" label="Send" disabled={empty} onClick={() => void act(submit)} />
    </>
  );
}

export function Composer(actions: Actions) {
  const { session, attachments, shown, submit, stop } = actions;
  const [box, chooser] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLInputElement>(null)];
  const [caret, setCaret] = useState(0);
  const draft = session.draft.value;
  const running = session.status.value?.running;
  const before = draft.slice(0, caret);
  const word = wordAt(before, before === draft);

  function read(): void {
    // The first key opens the session, so that its model and mode show before anything is sent.
    if (!draft) session.open().catch(() => {});
    session.draft.value = box.current!.value;
    setCaret(box.current!.selectionEnd);
  }

  const completer = useCompleter(actions, word, ({ text, sends }, entered) => {
    box.current!.setRangeText(text, caret - word.length, caret, "end");
    read();
    if (sends && entered) void act(submit);
  });

  function attach(files: FileList | null | undefined, event: Event): void {
    if (!files?.length) return;
    event.preventDefault();
    for (const file of files)
      void act(() => attachmentOf(file).then((read) => (attachments.value = [...attachments.value, read])));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey, ctrlKey, metaKey } = event;
    if (isComposing(event)) return;
    if (completer.onKey(event)) return event.preventDefault();
    if (key === "Enter" && (ctrlKey || metaKey || (!shiftKey && hasKeyboard()))) void act(submit);
    else if (key === "Escape" && shown.value.length > 0) shown.value = [];
    else if (key === "Escape" && running) void act(stop);
    else if (key === "ArrowUp" && !draft) {
      const last = session.transcript.entries.findLast((entry) => entry.kind === "input" && entry.source === "user");
      if (last?.kind === "input") session.draft.value = textOf(last.parts);
    } else return;
    event.preventDefault();
  }

  useLayoutEffect(() => {
    const { style, parentElement: frame } = box.current!;
    if (!draft) return void (style.height = "0");
    // Were the frame to shrink while the text is measured, the conversation would lose its end.
    frame!.style.minHeight = `${frame!.offsetHeight}px`;
    style.height = "0";
    style.height = `${box.current!.scrollHeight}px`;
    frame!.style.minHeight = "";
  }, [draft]);
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    if (hasKeyboard()) box.current!.focus();
    addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(), {
      signal,
    });
    addEventListener("drop", (event) => attach(event.dataTransfer?.files, event), { signal });
    return () => listening.abort();
  }, []);

  return (
    <div class="composer">
      {completer.list}
      <div class="row wrap attached">
        {attachments.value.map((each) => (
          <span key={each} class="badge row">
            <span class="clip">{each.label}</span>
            <Button
              icon="close"
              label={`Remove ${each.label}`}
              onClick={() => (attachments.value = attachments.value.filter((other) => other !== each))}
            />
          </span>
        ))}
      </div>
      <textarea
        ref={box}
        id="message"
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={completer.active && "completions"}
        aria-activedescendant={completer.active}
        placeholder={
          running ? "Steer it. It reads this before its next step" : "Say what to do. / for commands, @ for files"
        }
        value={draft}
        onInput={read}
        onKeyDown={onKeyDown}
        onKeyUp={() => setCaret(box.current!.selectionEnd)}
        onClick={() => setCaret(box.current!.selectionEnd)}
        // Cells of a spreadsheet come both as text and as a picture.
        onPaste={(event) =>
          event.clipboardData?.getData("text/plain").includes("\t") || attach(event.clipboardData?.files, event)
        }
      />
      <div class="row">
        <input
          ref={chooser}
          type="file"
          accept="image/*,application/pdf"
          multiple
          hidden
          onChange={(event) => (attach(event.currentTarget.files, event), (event.currentTarget.value = ""))}
        />
        <Button icon="picture" label="Attach a picture or a PDF" onClick={() => chooser.current!.click()} />
        <Pickers {...actions} />
        <SendOrStop {...actions} />
      </div>
    </div>
  );
}
