// What stands between the conversation and the composer.
import { useEffect, useRef } from "preact/hooks";
import { textOf } from "../../../protocol/parts.ts";
import { useLoad } from "../hooks.ts";
import { Button, Guard } from "../kit/controls.tsx";
import { href } from "../router.ts";
import { AskedElsewhere, Question } from "../views/question.tsx";
import { View } from "../views/view.tsx";
import type { Actions } from "./actions.ts";

export function Notices({ session, fork }: Actions) {
  const [status, parent] = [session.status.value, session.summary.value?.parent];
  if (parent)
    return (
      <p class="notice muted">
        This is a sub-agent's work. <a href={href("s", parent)}>Go to the session that started it.</a>
      </p>
    );
  if (session.takenElsewhere.value)
    return (
      <div class="notice row wrap">
        <span class="grow">
          Another snaffle has this session, so you can only watch. <code>/detach</code> there hands it over.
        </span>
        <Button onClick={fork}>Go on in a fork</Button>
      </div>
    );
  return (
    <>
      {status?.model === null && (
        <p class="notice">
          No model is set up yet. <a href={href("settings", "setup")}>Choose one.</a>
        </p>
      )}
      {status?.warnings.map((text) => (
        <p class="notice warning small">{text}</p>
      ))}
    </>
  );
}

export function Plan({ session }: Actions) {
  const last = session.current.entries.findLast((entry) => entry.kind === "tool" && entry.result?.keep === "plan");
  // It may have been written before the part of the conversation that has been read.
  const mustAsk = !last && session.hasEarlier && Boolean(session.status.value);
  const ask = async () =>
    mustAsk ? (await session.call("session.command", { name: "todos", argument: "" })).views[0] : undefined;
  const asked = useLoad(ask, [mustAsk]);
  const view = last?.kind === "tool" ? last.result?.view : asked.value;
  if (view?.type !== "list") return null;
  const left = view.items.filter(({ state }) => state !== "done");
  if (left.length === 0) return null;
  return (
    <details class="plan">
      <summary class="clip">
        <span class="muted">
          Plan, {view.items.length - left.length} of {view.items.length} done:
        </span>{" "}
        {(left.find(({ state }) => state === "active") ?? left[0]!).text}
      </summary>
      <View view={view} />
    </details>
  );
}

export const Queued = ({ session, takeBack }: Actions) => (
  <>
    {[...session.current.queued.values()]
      .filter(({ source }) => source === "user")
      .map(({ id, parts }) => (
        <div key={id} class="row queued">
          <span class="badge">Queued</span>
          <span class="grow clip muted">{textOf(parts)}</span>
          <Button icon="edit" label="Take back" onClick={() => takeBack(id)} />
        </div>
      ))}
  </>
);

export function Shown({ session, shown }: Actions) {
  if (shown.value.length === 0) return null;
  return (
    <section class="card shown" aria-label="Command's result" aria-live="polite">
      <div class="stack scroll grow" tabIndex={0}>
        {shown.value.map((view) => (
          <Guard key={view}>
            <View view={view} session={session.id} />
          </Guard>
        ))}
      </div>
      <Button icon="close" label="Close" onClick={() => (shown.value = [])} />
    </section>
  );
}

export function Questions({ session, working, picker }: Actions) {
  const open = [...session.current.questions];
  // A picker that the user has just asked for comes before an approval that was waiting.
  const asked = working.value > 0 ? open.findLast(([, { kind }]) => kind === "choice") : undefined;
  const [questionId, question] = asked ?? open[0] ?? [];
  const showing = picker.value ?? questionId;
  const wasShowing = useRef(false);
  useEffect(() => {
    if (wasShowing.current && document.activeElement === document.body) document.getElementById("message")?.focus();
    wasShowing.current = Boolean(showing);
  }, [showing]);

  if (picker.value) return <Question key={picker.value} {...picker.value} focus />;
  if (!question || !questionId) return null;
  if (!session.status.value)
    return (
      <AskedElsewhere question={question}>
        {!session.takenElsewhere.value && <Button onClick={() => session.open()}>Answer here</Button>}
      </AskedElsewhere>
    );
  return (
    <>
      <p class="unseen" role="alert">
        A question waits: {question.title}
      </p>
      <Question
        key={questionId}
        question={question}
        session={session.id}
        focus={Boolean(asked)}
        onAnswer={(answer) => session.call("session.answer", { questionId, answer })}
      />
      {open.length > 1 && <p class="muted small">{open.length - 1} more waiting</p>}
    </>
  );
}
