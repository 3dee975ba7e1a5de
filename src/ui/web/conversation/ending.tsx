// How a turn ended, and what the user thought of it.
import { useState } from "preact/hooks";
import { count } from "../../../base/text.ts";
import type { EventOf } from "../../../protocol/events.ts";
import { checkLine } from "../../print/lines.ts";
import { ENDINGS, figuresOf, toneOf } from "../../shared/words.ts";
import { Button, CopyButton } from "../kit/controls.tsx";
import { Icon } from "../kit/icons.tsx";
import { act } from "../kit/toasts.tsx";
import { href } from "../router.ts";
import type { LiveSession } from "./live.ts";

interface EndingProps {
  report: EventOf<"turn.ended">;
  rated?: EventOf<"turn.rated">;
  session: LiveSession;
}

export function Ending({ report, rated, session }: EndingProps) {
  const { seq, outcome, reason, result, filesChanged, check } = report;
  const [colour, words] = ENDINGS[outcome];
  const [noting, setNoting] = useState<"up" | "down" | null>(null);

  async function rate(wanted: "up" | "down"): Promise<void> {
    const rating = rated?.rating === wanted ? null : wanted;
    await session.call("session.rate", { turn: seq, rating });
    setNoting(rating);
  }

  function saveNote(event: Event): void {
    event.preventDefault();
    const note = String(new FormData(event.target as HTMLFormElement).get("note")).trim();
    void act(async () => {
      if (note) await session.call("session.rate", { turn: seq, rating: noting, note });
      setNoting(null);
    });
  }

  return (
    <div class="ending small">
      {reason && <p class={`literal ${colour}`}>{reason}</p>}
      {check && (
        <p class={`row ${toneOf(check)}`}>
          <Icon name={check.passed ? "check" : "close"} /> {checkLine(check)}
        </p>
      )}
      <div class="row wrap">
        <span class="muted">
          <span class={colour}>{words}</span> · {figuresOf(report)}
        </span>
        {filesChanged.length > 0 && (
          <a href={href("s", session.id, "review")}>Review {count(filesChanged.length, "changed file")}</a>
        )}
        <span class="verdict">
          {result && <CopyButton text={result} />}
          <Button icon="thumbUp" label="Good" pressed={rated?.rating === "up"} onClick={() => rate("up")} />
          <Button icon="thumbDown" label="Bad" pressed={rated?.rating === "down"} onClick={() => rate("down")} />
        </span>
      </div>
      {noting ? (
        <form class="row" onSubmit={saveNote}>
          <input
            class="grow"
            name="note"
            aria-label="Note"
            placeholder="Add a note. The model is not told."
            autocomplete="off"
          />
          <button>Save</button>
        </form>
      ) : (
        rated?.note && <p class="muted">Your note: {rated.note}</p>
      )}
    </div>
  );
}
