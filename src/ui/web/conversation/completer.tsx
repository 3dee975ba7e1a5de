// The list above the composer that completes a /command or an @path.
import { useEffect, useState } from "preact/hooks";
import { commandsLike, type Completion, pathsLike } from "../../shared/completion.ts";
import type { Actions } from "./actions.ts";

export function useCompleter(
  { session, commands }: Actions,
  word: string,
  take: (row: Completion, entered: boolean) => void,
) {
  const [found, setFound] = useState({ word: "", rows: [] as Completion[], selected: 0 });
  useEffect(() => {
    let wanted = true;
    const search = async () =>
      word[0] === "@" ? pathsLike(session, word) : word ? commandsLike(await commands(), word) : [];
    search().then(
      (rows) => wanted && setFound({ word, rows, selected: 0 }),
      () => {},
    );
    return () => void (wanted = false);
  }, [word]);
  const { selected } = found;
  const rows = word ? found.rows : [];
  const active = rows.length > 0 ? `completion-${selected}` : undefined;
  useEffect(() => document.getElementById(active ?? "")?.scrollIntoView({ block: "nearest" }), [active]);

  /** Says whether the key was the list's. Rows that were found for an earlier word cannot be taken. */
  function onKey({ key, shiftKey }: KeyboardEvent): boolean {
    const step = { ArrowDown: 1, ArrowUp: rows.length - 1 }[key];
    if (rows.length === 0 || shiftKey) return false;
    if (key === "Escape") setFound({ ...found, rows: [] });
    else if (step !== undefined) setFound({ ...found, selected: (selected + step) % rows.length });
    else if (found.word === word && (key === "Tab" || key === "Enter")) take(rows[selected]!, key === "Enter");
    else return key === "Tab";
    return true;
  }

  const list = active && (
    <div
      class="completions card"
      id="completions"
      role="listbox"
      aria-label="Completions"
      tabIndex={0}
      onMouseDown={(event) => event.preventDefault()}
    >
      {rows.map((row, index) => (
        <div
          class="item"
          id={`completion-${index}`}
          role="option"
          aria-selected={index === selected}
          onClick={() => take(row, true)}
        >
          <span class="mono">{row.label}</span>
          <span class="muted small clip grow">{row.detail}</span>
        </div>
      ))}
    </div>
  );
  return { list, active, onKey };
}
