// Every question is drawn here: approvals, the model's own questions, and the pickers of commands.
import type { Answer, Question } from "../../../protocol/questions.ts";
import { clean, clip, wrap } from "../draw/layout.ts";
import { drawView } from "../draw/view.ts";
import { exact } from "../../shared/exact.ts";
import { headingOf } from "../../shared/words.ts";
import { CURSOR_MARKER, fuzzyFilter, Input } from "../pi.ts";
import { bold, muted, paint, theme } from "../theme.ts";
import { drawChoices, drawRows, moved, type Row } from "./list.ts";

/** A row without a choice stands for the user's own words. */
type Option = Row & { choice?: string };

/** Up to here choices are numbered. A longer list is filtered by typing. */
const MOST_NUMBERED = 8;
const MOST_ROWS = 12;
const SEARCHED_CHARACTERS = 2000;

export type Dialog = ReturnType<typeof createDialog>;

/** `searchable` filters even a short list. */
export function createDialog(question: Question, settle: (answer: Answer) => void, searchable = false) {
  const { kind, reason, view, choices, freeText, secret } = question;
  const approval = kind === "approval";
  const filtering = searchable || choices.length > MOST_NUMBERED;
  const field = new Input({ prompt: "" });
  field.focused = true;
  /** In an approval, words go with a denial. */
  const ownWords: Option = approval
    ? { label: "Deny, and say why", choice: "deny" }
    : { label: secret ? "Type it" : "Something else" };
  let options = optionsFor("");
  let selected = Math.max(
    0,
    options.findIndex(({ choice }) => choice && choice === question.selected),
  );
  let drawnView: { key: string; lines: string[] } | undefined;

  function optionsFor(typed: string): Option[] {
    const all = choices.map(({ id, label, detail }) => ({ choice: id, label, detail }));
    if (!filtering) return freeText ? [...all, ownWords] : all;
    const found = fuzzyFilter(
      all,
      typed,
      ({ label, detail = "" }) => `${label.slice(0, SEARCHED_CHARACTERS)} ${detail}`,
    );
    const same = found.find(({ choice }) => choice === typed);
    if (same) return [same, ...found.filter((each) => each !== same)];
    return freeText && typed ? [...found, { label: `Use "${typed}"` }] : found;
  }

  const writing = () => filtering || options[selected] === ownWords;

  function choose(option: Option | undefined): void {
    const text = field.getValue().trim();
    if (option?.choice !== undefined && option !== ownWords) settle({ choice: option.choice });
    else if (option && (text || option.choice)) settle({ choice: option.choice, text: text || undefined });
    // An empty line is an answer where nothing else is on offer, as for a key that is not needed.
    else if (choices.length === 0) settle({ text });
  }

  /** Says whether the key was the dialog's. `typed` is the text that it would insert, if any. */
  function onKey(data: string, key: string | undefined, typed: string | undefined): boolean {
    const numbered = !writing() && /^[1-9]$/.test(typed ?? "") ? options[Number(typed) - 1] : undefined;
    const next = moved(selected, options.length, key === "tab" ? "down" : key);
    if (key === "escape" || key === "ctrl+c") settle({});
    else if (key === "enter") choose(options[selected]);
    else if (next !== undefined) selected = next;
    else if (numbered === ownWords) selected = options.length - 1;
    else if (numbered) choose(numbered);
    else if (writing() || (typed && freeText && !approval)) {
      const before = field.getValue();
      field.handleInput(data);
      if (filtering && field.getValue() !== before) [options, selected] = [optionsFor(field.getValue().trim()), 0];
      else if (!filtering) selected = options.length - 1;
    } else return false;
    return true;
  }

  function drawField(width: number): string {
    const start = paint("accent", `${theme.labels.prompt} `);
    if (secret) return start + "•".repeat(Math.min(field.getValue().length, width - 3)) + CURSOR_MARKER;
    if (field.getValue()) return start + field.render(width - 2)[0]!.trimEnd();
    return start + CURSOR_MARKER + muted(filtering ? "Type to filter" : "");
  }

  function drawOptions(width: number, height: number, focused: boolean): string[] {
    const shown = focused ? selected : -1;
    const entry = writing() && focused ? [drawField(width)] : [];
    if (choices.length === 0) return entry;
    if (filtering)
      return [...entry, ...(options.length > 0 ? drawRows(options, shown, width, height) : [muted("  No match")])];
    return [...drawChoices(options, shown, width), ...entry];
  }

  return {
    question,
    onKey,
    /** Without the focus it shows no selection, and keys go to the draft. */
    draw(width: number, height: number, focused: boolean, footer: string): string[] {
      const colour = approval ? "warning" : "accent";
      const heading = wrap(bold(paint(colour, clean(exact(headingOf(question))))), width);
      const why = reason ? wrap(clean(reason), width) : [];
      const list = drawOptions(
        width,
        Math.max(2, Math.min(MOST_ROWS, height - heading.length - why.length - 6)),
        focused,
      );
      const room = Math.max(2, height - heading.length - why.length - list.length - 7);
      const key = `${width} ${room} ${theme.colors.accent}`;
      if (view && drawnView?.key !== key) drawnView = { key, lines: drawView(view, width, room) };
      const shown = drawnView ? ["", ...drawnView.lines, ...(reason ? [""] : [])] : [];
      return [
        paint(colour, "─".repeat(width)),
        ...heading,
        ...shown,
        ...why,
        "",
        ...list,
        "",
        muted(clip(footer, width)),
      ];
    },
  };
}
