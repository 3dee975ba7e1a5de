// The list under the editor that completes a /command or an @path.
import { commandsLike, type Completion, pathsLike, wordAt } from "../../shared/completion.ts";
import type { Desk } from "../desk.ts";
import { drawRows, moved } from "./list.ts";

const MOST_ROWS = 9;

export function createCompleter(desk: Desk, onChange: () => void) {
  /** The word before the cursor, and the word that the rows were found for. Only where they agree can a row be taken. */
  let [word, foundFor] = ["", ""];
  let rows: Completion[] = [];
  let selected = 0;
  let searching = false;

  function found(forWord: string, completions: Completion[]): void {
    [foundFor, rows, selected] = [forWord, completions, 0];
  }

  /** One search at a time, for the latest word. */
  async function search(): Promise<void> {
    searching = true;
    // Keys that came together are all taken in first, and echoed.
    await new Promise((go) => setTimeout(go, 5));
    while (word.startsWith("@") && word !== foundFor) {
      const wanted = word;
      const completions = await pathsLike(desk.session, wanted).catch(() => []);
      if (wanted === word) found(wanted, completions);
    }
    searching = false;
    onChange();
  }

  return {
    /** `before` is the cursor's line up to the cursor, and `alone` says that the draft holds nothing else. */
    follow(before: string, alone: boolean): void {
      const next = wordAt(before, alone);
      if (next === word) return;
      word = next;
      if (!word.startsWith("@")) found(word, word ? commandsLike(desk.commands, word) : []);
      else if (!searching) void search();
    },
    /** Gives the word and its completion for a key that takes one, and otherwise whether the key was the list's. */
    onKey(key: string | undefined): boolean | { word: string; completion: Completion } {
      if (rows.length === 0 || word !== foundFor) return false;
      const next = moved(selected, rows.length, key);
      if (key === "tab" || key === "enter") return { word, completion: rows[selected]! };
      if (key === "escape") rows = [];
      selected = next ?? selected;
      return key === "escape" || next !== undefined;
    },
    draw: (width: number): string[] => drawRows(rows, selected, width, MOST_ROWS),
  };
}
