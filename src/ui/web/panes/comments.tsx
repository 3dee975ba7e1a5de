// Comments on lines of a diff. They outlast a reload, and go to the agent as one message.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { count, fenced, head } from "../../../base/text.ts";
import type { Row } from "../../shared/diff.ts";
import type { LiveSession } from "../conversation/live.ts";
import { Button, isComposing } from "../kit/controls.tsx";
import { go } from "../router.ts";

const LONGEST_QUOTE = 300;

/** Names and quotes a line for the model. It is also the key of the line's comment. */
export const placeOf = (path: string, { sign, number, text }: Row): string =>
  `${path}:${number}${sign === "-" ? " (a line that you removed)" : ""}\n${fenced(head(text, LONGEST_QUOTE))}`;

export type Comments = ReturnType<typeof useComments>;

export function useComments(session: LiveSession) {
  const key = `comments ${session.id}`;
  const [all, setAll] = useState<Record<string, string>>(() => JSON.parse(sessionStorage.getItem(key) ?? "{}"));
  const [open, setOpen] = useState<string>();
  /** Typing changes `all` in place, so that a key does not draw the diff again. */
  const write = (place: string, text: string) =>
    sessionStorage.setItem(key, JSON.stringify(Object.assign(all, { [place]: text })));
  const written = () => Object.entries(all).filter(([, text]) => text.trim());
  const clear = () => (sessionStorage.removeItem(key), setAll({}), setOpen(undefined));
  return { all, open, setOpen, write, written, clear };
}

export function Comment({ comments, place }: { comments: Comments; place: string }) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [text, isOpen] = [comments.all[place] ?? "", comments.open === place];
  useLayoutEffect(() => field.current?.focus(), [isOpen]);
  function close(): void {
    field.current!.closest(".comment")!.previousElementSibling?.querySelector("button")?.focus();
    comments.setOpen(undefined);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event)) return;
    if (event.key !== "Escape" && (event.key !== "Enter" || event.shiftKey)) return;
    event.preventDefault();
    close();
  }
  if (!isOpen && !text.trim()) return null;
  return (
    <div class="comment row">
      {isOpen ? (
        <>
          <textarea
            ref={field}
            class="grow"
            aria-label="Comment"
            placeholder="What should change here?"
            defaultValue={text}
            onInput={({ currentTarget }) => comments.write(place, currentTarget.value)}
            onKeyDown={onKeyDown}
          />
          <Button icon="check" label="Keep the comment" onClick={close} />
          <Button icon="trash" label="Delete the comment" onClick={() => (comments.write(place, ""), close())} />
        </>
      ) : (
        <>
          <p class="grow literal">{text}</p>
          <Button icon="edit" label="Edit the comment" onClick={() => comments.setOpen(place)} />
        </>
      )}
    </div>
  );
}

export function CommentBar({ comments, session }: { comments: Comments; session: LiveSession }) {
  const amount = comments.written().filter(([place]) => place !== comments.open).length + (comments.open ? 1 : 0);
  async function send(): Promise<void> {
    const paragraphs = comments.written().map(([place, text]) => `${place}\n${text.trim()}`);
    if (paragraphs.length === 0) return;
    await session.send(["My comments on your changes:", ...paragraphs].join("\n\n"));
    comments.clear();
    go("s", session.id);
  }
  if (amount === 0) return null;
  return (
    <div class="pane-bar below row">
      <span class="muted grow">{count(amount, "comment")}</span>
      <Button kind="quiet" onClick={comments.clear}>
        Discard
      </Button>
      <Button kind="primary" icon="send" onClick={send}>
        Send to the agent
      </Button>
    </div>
  );
}
