// The agent's changes, by turn or in all.
import { useState } from "preact/hooks";
import { count } from "../../../base/text.ts";
import type { Check } from "../../../protocol/events.ts";
import type { Hunk, Review as Changes, ReviewedFile } from "../../../protocol/groups/workspace.ts";
import { toneOf } from "../../shared/words.ts";
import type { PaneProps } from "../conversation/live.ts";
import { useCall } from "../hooks.ts";
import { Await, Button } from "../kit/controls.tsx";
import { Icon } from "../kit/icons.tsx";
import { go, href } from "../router.ts";
import { Diff, DiffCounts } from "../views/diff.tsx";
import { Comment, CommentBar, placeOf, useComments } from "./comments.tsx";
import { roving, useFresh } from "./hooks.ts";

const FILES_AT_ONCE = 20;
const NOTHING = {
  done: "No changes to files.",
  undone: "No changes to files.",
  running: "The agent is still working. Its changes show when the turn ends.",
  lost: "This turn has no snapshots. They were off, failed, or have been removed.",
};

const asDiff = (file: ReviewedFile) => ({ ...file, hunks: file.hunks.map(({ text }) => text).join("") });

function Receipt({ check }: { check: Check }) {
  const { command, passed, exitCode, stale, testsChanged } = check;
  return (
    <div class="card receipt">
      <p class="row wrap">
        <strong class={`row ${toneOf(check)}`}>
          <Icon name={passed ? "check" : "close"} />
          {passed ? "The check passed" : `The check failed${exitCode === null ? "" : ` with code ${exitCode}`}`}
        </strong>
        <code class="muted">{command}</code>
      </p>
      {stale && <p class="muted">Files have changed since it ran.</p>}
      {testsChanged.length > 0 && <p class="muted">The turn changed tests too: {testsChanged.join(", ")}</p>}
    </div>
  );
}

export default function Review({ session, path: [turn] }: PaneProps) {
  const changes = useCall("review.get", { session: session.id, turn });
  const comments = useComments(session);
  const [most, setMost] = useState(FILES_AT_ONCE);
  useFresh(session, /^turn\.ended|^note\./, changes);
  const { turns = [], files = [] } = changes.value ?? {};

  function actions({ id, state }: Hunk) {
    if (state === "overtaken") return <span class="muted small">Changed again since</span>;
    const wanted = state === "applied" ? "reverted" : "applied";
    const flip = () => session.call("review.set", { turn, hunk: id, state: wanted }).finally(changes.reload);
    return (
      <>
        {state === "reverted" && <span class="badge reverted">Reverted</span>}
        <Button kind="quiet" icon="undo" onClick={flip}>
          {state === "applied" ? "Revert" : "Bring back"}
        </Button>
      </>
    );
  }

  const diffOf = (file: ReviewedFile) => (
    <Diff
      key={file.hunks[0]!.id}
      files={[asDiff(file)]}
      most={200}
      fileActions={
        <>
          {!file.hunks[0]!.text && actions(file.hunks[0]!)}
          {file.change !== "removed" && !file.path.startsWith("/") && (
            <a
              class="button quiet icon"
              href={href("s", session.id, "workspace", "files", file.path)}
              title="Open the file"
              aria-label={`Open ${file.path}`}
            >
              <Icon name="file" />
            </a>
          )}
        </>
      }
      hunkActions={(index) => actions(file.hunks[index]!)}
      onLine={(row) => comments.setOpen(placeOf(file.path, row))}
      belowLine={(row) => <Comment comments={comments} place={placeOf(file.path, row)} />}
    />
  );

  function body({ check, more }: Changes) {
    const state = (turns.find(({ id }) => id === turn) ?? turns.at(-1))?.state ?? "done";
    return (
      <>
        {check && <Receipt check={check} />}
        {(files.length === 0 || state === "running") && <p class="empty">{NOTHING[state]}</p>}
        {files.slice(0, most).map(diffOf)}
        {files.length > most ? (
          <Button onClick={() => setMost(most + FILES_AT_ONCE)}>
            {count(files.length - most + more, "more file")}
          </Button>
        ) : (
          more > 0 && (
            <p class="empty">
              {count(more, "more file")} changed. <code>snaffle diff</code> shows a whole turn.
            </p>
          )
        )}
      </>
    );
  }

  return (
    <>
      <div class="pane-bar row">
        <select
          aria-label="Changes of"
          value={turn ?? ""}
          onChange={({ currentTarget }) => go("s", session.id, "review", currentTarget.value)}
        >
          <option value="">All turns</option>
          {turns.map(({ id, prompt, state }, index) => (
            <option value={id}>{`${index + 1}. ${prompt}${state === "done" ? "" : ` (${state})`}`}</option>
          ))}
        </select>
        {files.length > 0 && <span class="muted fixed">{count(files.length + changes.value!.more, "file")}</span>}
        <DiffCounts files={files.map(asDiff)} />
        {files.length > 0 && <span class="muted small hint">Pick a line's number to comment on it.</span>}
      </div>
      <div class="page stack review" onKeyDown={roving("button.number")}>
        <Await loaded={changes}>{body}</Await>
      </div>
      <CommentBar comments={comments} session={session} />
    </>
  );
}
