// A long paste or a picture stands in the editor as one private character, which is drawn as its label.
// No edit can split a character, and the table lasts as long as the process, so a label never reaches the model in place of its text.
import { count } from "../../../base/text.ts";
import type { Attachment } from "../../../protocol/methods.ts";
import { clean } from "../draw/layout.ts";
import { paint } from "../theme.ts";

interface Fold {
  label?: string;
  text: string;
  attachment?: Attachment;
}

/** The top of the last private plane, which icon fonts leave alone. */
const FIRST_CODE = 0x10e000;
const STAND_INS = /[\u{10e000}-\u{10fffd}]/gu;
const MOST_LINES_SHOWN = 10;
const MOST_CHARACTERS_SHOWN = 1000;
/** Each key costs the editor time for all that it holds, so longer text is folded wherever it comes from. */
const MOST_CHARACTERS_EDITED = 20_000;

export function createFolds() {
  const folds = new Map<string, Fold>();
  /** The editor's form of each message that held a fold, by the text that was sent. */
  const sent = new Map<string, string>();

  function add(fold: Fold): string {
    const standIn = String.fromCodePoint(FIRST_CODE + folds.size);
    folds.set(standIn, fold);
    return standIn;
  }

  // The editor would turn tabs into spaces, and a Makefile needs them.
  const tab = add({ text: "\t" });
  const literal = (text: string) =>
    text
      .replace(/\r\n?/g, "\n")
      .replace(STAND_INS, (same) => add({ text: same }))
      .split("\t")
      .map(clean)
      .join(tab);
  const expand = (folded: string) => folded.replace(STAND_INS, (standIn) => folds.get(standIn)?.text ?? standIn);

  function paste(pasted: string): string {
    const text = pasted.replace(/\r\n?/g, "\n");
    const lines = text.trimEnd().split("\n").length;
    if (lines <= MOST_LINES_SHOWN && text.length <= MOST_CHARACTERS_SHOWN) return literal(text);
    return add({ text, label: `[pasted ${lines > 1 ? count(lines, "line") : count(text.length, "character")}]` });
  }
  const adopt = (text: string) => (text.length > MOST_CHARACTERS_EDITED ? paste(text) : literal(text));

  return {
    expand,
    paste,
    picture(attachment: Attachment): string {
      const label = `[image: ${clean(attachment.label)}]`;
      return add({ label, text: label, attachment });
    },
    /** The editor's form of text from elsewhere. A message that was sent from here gets its folds back. */
    restore: (text: string): string => sent.get(text) ?? adopt(text),
    /** As `restore`, for text that was edited elsewhere: pictures that it still names stay attached. */
    reattach(text: string, before: string): string {
      const pictures = (before.match(STAND_INS) ?? []).filter((standIn) => folds.get(standIn)?.attachment);
      const named = pictures.filter((standIn) => text.includes(folds.get(standIn)!.text));
      // A fold would hide their names, and so drop them.
      const unfolded = named.length > 0 ? literal(text) : adopt(text);
      return named.reduce((folded, standIn) => folded.replace(folds.get(standIn)!.text, standIn), unfolded);
    },
    toMessage(folded: string): { text: string; attachments: Attachment[] } {
      const used = (folded.match(STAND_INS) ?? []).flatMap((standIn) => folds.get(standIn) ?? []);
      const text = expand(folded.trim());
      if (used.length > 0) sent.set(text, folded);
      return { text, attachments: [...new Set(used)].flatMap(({ attachment }) => attachment ?? []) };
    },
    draw: (line: string): string =>
      line.replace(STAND_INS, (standIn) => {
        const { label, text = standIn } = folds.get(standIn) ?? {};
        return label ? paint("code", label) : clean(text);
      }),
  };
}
