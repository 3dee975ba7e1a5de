// Where the user writes: pi-tui's editor, with folded pastes, completion and history.
import type { TUI } from "@earendil-works/pi-tui";
import type { Attachment } from "../../../protocol/methods.ts";
import { type Desk, SHELL_COMMAND } from "../desk.ts";
import { wrap } from "../draw/layout.ts";
import { readPicture } from "../paths.ts";
import { CURSOR_MARKER, Editor, type ProcessTerminal, visibleWidth } from "../pi.ts";
import { bold, muted, paint, theme } from "../theme.ts";
import { createCompleter } from "./completion.ts";
import { createFolds } from "./folds.ts";
import { LONGEST_ENTRY, readHistory, remember } from "./history.ts";

const PASTE = /^\x1b\[200~([^]*)\x1b\[201~$/;
const PICTURE_PATH = /^['"]?(file:\/\/|~)?\/[^\n]{1,1000}\.(png|jpe?g|gif|webp|pdf)['"]?$/i;
const BACKSPACE = "\x7f";
/** As many as the editor keeps. */
const RECALLED = 100;

export type Composer = ReturnType<typeof createComposer>;

export function createComposer(desk: Desk, terminal: ProcessTerminal, onChange: () => void) {
  const { home, userHome } = desk.surroundings;
  const folds = createFolds();
  const completer = createCompleter(desk, onChange);
  const isShell = () => SHELL_COMMAND.test(editor.getLines()[0]!);
  const borderColor = (rule: string) => paint(isShell() ? "accent" : "rule", rule);
  // Of its host, the editor needs only the window's size. Its own completion is not used.
  const host = { terminal, requestRender: onChange } as unknown as TUI;
  const editor = new Editor(host, { borderColor, selectList: undefined! });
  editor.focused = true;
  let historyRead = false;
  let keptPrivate = false;

  /** Reads the file on first need, which is before anything from this run is added. */
  function recallHistory(): void {
    if (historyRead) return;
    historyRead = true;
    void desk.attempt(() => {
      const here = readHistory(home).filter((entry) => entry.workspace === desk.folder);
      for (const { text } of here.slice(-RECALLED)) editor.addToHistory(folds.restore(text));
    });
  }

  editor.onSubmit = (folded) => {
    const { text, attachments } = folds.toMessage(folded);
    if (!text.trim()) return;
    recallHistory();
    editor.addToHistory(folded);
    // A paste may begin with ! or / out of sight. Only what the user can see makes a command.
    const submitted = desk.submit(text, attachments, text[0] !== folded[0]);
    if (keptPrivate || text.length > LONGEST_ENTRY || /^\/(exit|quit)$/.test(text)) return;
    // Masked afterwards, because a command may be what makes a secret known.
    void submitted
      .then(async () => remember(home, desk.folder, await desk.session!.call("session.mask", { text })))
      // Losing a line of history is not worth an interruption.
      .catch(() => {});
  };

  function follow(): void {
    const [lines, { line, col }] = [editor.getLines(), editor.getCursor()];
    completer.follow(lines[line]!.slice(0, col), lines.length === 1 && col === lines[0]!.length);
  }

  function insert(folded: string): void {
    editor.insertTextAtCursor(folded);
    follow();
    onChange();
  }

  function replace(folded: string): void {
    editor.setText(folded);
    completer.follow("", false);
    onChange();
  }

  const attach = (attachment: Attachment) => insert(`${folds.picture(attachment)} `);

  /** The path of a picture, alone, is a file dropped on the window. */
  function paste(text: string): void {
    let picture: Attachment | undefined;
    if (PICTURE_PATH.test(text.trim()) && !/^[!/]/.test(editor.getText()))
      void desk.attempt(() => (picture = readPicture(text.trim(), desk.folder, userHome)));
    if (picture) attach(picture);
    else insert(folds.paste(text));
  }

  /** Says whether the completion list took the key. */
  function complete(key: string | undefined): boolean {
    const taken = completer.onKey(key);
    if (typeof taken === "boolean") return taken;
    const { word, completion } = taken;
    // A path that is typed in full needs no Enter of its own.
    if (key === "enter" && completion.text.trim() === word && word.startsWith("@")) return false;
    const start = editor.getCursor().col - word.length;
    while (editor.getCursor().col > start) editor.handleInput(BACKSPACE);
    insert(folds.restore(completion.text));
    return !(key === "enter" && completion.sends);
  }

  return {
    attach,
    complete,
    isShell,
    isEmpty: (): boolean => editor.getText() === "",
    clear: (): void => replace(""),
    replace: (text: string): void => replace(folds.restore(text)),
    /** Goes before what the user has typed since, which is never lost. */
    draft: (text: string): void => replace([folds.restore(text), editor.getText()].filter(Boolean).join("\n")),
    async editWith(edit: (text: string) => Promise<string>): Promise<void> {
      const before = editor.getText();
      replace(folds.reattach(await edit(folds.expand(before)), before));
    },

    onKey(data: string, key: string | undefined): void {
      const pasted = PASTE.exec(data)?.[1];
      if (pasted !== undefined) return paste(pasted);
      if (key === "up") recallHistory();
      // As in a shell, a leading space keeps a line out of the history file.
      if (key === "enter") keptPrivate = editor.getText().startsWith(" ");
      editor.handleInput(data);
      // A recalled /command opens no list, so that the arrows go on through history.
      if (key === "up" || key === "down") completer.follow("", false);
      else follow();
    },

    draw(width: number, focused: boolean): { box: string[]; list: string[] } {
      const [top, ...rows] = editor.render(width - 2);
      const bottom = rows.pop()!;
      // A label is wider than the character that the editor counted.
      const lines = rows
        .map((row) => folds.draw(row.trimEnd()))
        .flatMap((row) => (visibleWidth(row) > width - 2 ? wrap(row, width - 2) : row));
      if (editor.getText() === "") lines[0] = CURSOR_MARKER + muted(theme.labels.placeholder);
      const mark = bold(paint(focused ? "accent" : "muted", [...theme.labels.prompt][0]!));
      const body = lines.map(
        (line, index) => `${index === 0 ? mark : " "} ${focused ? line : line.replace(CURSOR_MARKER, "")}`,
      );
      return { box: [top! + borderColor("──"), ...body, bottom + borderColor("──")], list: completer.draw(width) };
    },
  };
}
