// Every question is drawn here: approvals, the model's own questions, and the pickers of commands.
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Answer, Question as QuestionData } from "../../../protocol/questions.ts";
import { exact } from "../../shared/exact.ts";
import { headingOf } from "../../shared/words.ts";
import { Button, Guard, isComposing } from "../kit/controls.tsx";
import { act } from "../kit/toasts.tsx";
import { View } from "./view.tsx";

/** A longer list is filtered by typing. */
const MOST_UNFILTERED = 8;
const MOST_LISTED = 100;
const FEW_LINES = 5;
/** An approval can appear or move under a click that was meant for the one before it. */
const ARMED_AFTER_MS = 400;

interface QuestionProps {
  question: QuestionData;
  onAnswer(answer: Answer): unknown;
  session?: string;
  /** It takes the keyboard. Only for one that the user asked for: any other could open in the middle of a word. */
  focus?: boolean;
  /** Where it stands in a list. */
  place?: number;
}

export const AskedElsewhere = ({ question, children }: { question: QuestionData; children?: ComponentChildren }) => (
  <div class="question card row wrap">
    <div class="grow">
      <strong class="literal">{exact(headingOf({ ...question, view: undefined }))}</strong>
      <p class="muted small">It was asked outside the daemon. Answer it in its terminal, if that is still open.</p>
    </div>
    {children}
  </div>
);

/** Give it the question's id as its `key`. */
export function Question({ question, onAnswer, session, focus, place = 0 }: QuestionProps) {
  const { kind, reason, view, choices, freeText, secret, selected } = question;
  const [typed, setTyped] = useState("");
  const form = useRef<HTMLFormElement>(null);
  const approval = kind === "approval";
  const [armedAt, setArmedAt] = useState<number>();
  const armed = !approval || armedAt === place;
  const filtering = choices.length > MOST_UNFILTERED;
  const text = typed.trim();
  const words = filtering ? text.toLowerCase().split(/\s+/) : [];
  const matching = choices.filter(({ label, detail }) =>
    words.every((word) => `${label} ${detail ?? ""}`.toLowerCase().includes(word)),
  );
  // The rest of a long command is out of sight, and a scroll bar may be too.
  const lines = view?.type === "terminal" ? view.command.split("\n").length : 0;
  const heading = exact(headingOf(question));
  const ownWords = choices.length > 0 ? "Something else" : "Your answer";
  const prompt = approval ? "Deny, and say why" : filtering ? "Type to filter" : ownWords;
  const stops = () => [...form.current!.querySelectorAll<HTMLElement>(".choices button, input")];

  useEffect(() => {
    if (focus) (stops().find((stop) => !filtering && stop.ariaCurrent) ?? stops()[0])?.focus();
  }, []);
  useEffect(() => void setTimeout(setArmedAt, ARMED_AFTER_MS, place), [place]);

  function submit(event: Event): void {
    event.preventDefault();
    const found = filtering ? (matching.find(({ id }) => id === text) ?? matching[0]) : undefined;
    if (found && text) void act(() => onAnswer({ choice: found.id }));
    else if ((text && freeText) || choices.length === 0)
      void act(() => onAnswer({ choice: approval ? "deny" : undefined, text }));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event)) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step)
      stops()
        .at((stops().indexOf(event.target as HTMLElement) + step) % stops().length)
        ?.focus();
    else if (event.key === "Escape") void act(() => onAnswer({}));
    else return;
    event.preventDefault();
  }

  const field = (
    <div class="row">
      <input
        class="grow"
        type={(secret ? "password" : "text") as "text"}
        autocomplete="off"
        aria-label={prompt}
        placeholder={prompt}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      {!filtering && (text || choices.length === 0) && <button>{approval ? "Deny" : "Answer"}</button>}
    </div>
  );

  return (
    <form ref={form} class={`question card stack ${kind}`} aria-label={heading} onSubmit={submit} onKeyDown={onKeyDown}>
      <div class="row">
        <strong class="grow literal">{heading}</strong>
        {!approval && <Button icon="close" label="Dismiss" onClick={() => onAnswer({})} />}
      </div>
      {view && (
        <div class="subject scroll" tabIndex={0}>
          <Guard>
            <View view={view} session={session} />
          </Guard>
        </div>
      )}
      {lines > FEW_LINES && <p class="warning small">The command has {lines} lines.</p>}
      {reason && <p class="muted literal">{reason}</p>}
      {filtering && field}
      {choices.length > 0 && (
        <div class="choices">
          {matching.slice(0, MOST_LISTED).map(({ id, label, detail }) => (
            <button
              key={id}
              type="button"
              class={approval && id === "allow" ? "primary" : ""}
              aria-current={id === selected || undefined}
              aria-disabled={!armed}
              onClick={() => armed && act(() => onAnswer({ choice: id }))}
            >
              <span>{exact(label)}</span>
              {detail && <span class="muted small">{exact(detail)}</span>}
            </button>
          ))}
          {filtering && freeText && text && <Button onClick={() => onAnswer({ text })}>Use “{text}”</Button>}
        </div>
      )}
      {!filtering && (freeText || choices.length === 0) && field}
    </form>
  );
}
