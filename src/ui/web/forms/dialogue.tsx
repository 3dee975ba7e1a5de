// A slash command's questions, such as the setup wizard's, asked in a session that lasts as long as the dialog.
import { useEffect, useReducer, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import { openSession, type SessionClient } from "../../../client/session.ts";
import { emptyTranscript, foldTranscript } from "../../../client/transcript.ts";
import { call, listen } from "../connection.ts";
import { Dialog, Problem } from "../kit/controls.tsx";
import { Markdown } from "../views/markdown.tsx";
import { Question } from "../views/question.tsx";

interface DialogueProps {
  title: string;
  workspace: string;
  run(session: string): Promise<unknown>;
  onClose(): void;
}

export function Dialogue({ title, workspace, run, onClose }: DialogueProps) {
  const [transcript] = useState(emptyTranscript);
  const [session, setSession] = useState<SessionClient>();
  const [problem, setProblem] = useState<string>();
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);

  useEffect(() => {
    let closed = false;
    const opening = openSession({ call, listen, close() {} }, { workspace, attended: true });
    const watching = opening.then((opened) =>
      opened.watch(0, (update) => (foldTranscript(transcript, update), redraw())),
    );
    Promise.all([opening, watching])
      .then(([opened]) => (closed ? undefined : (setSession(opened), run(opened.opened.id).then(onClose))))
      .catch((error: unknown) => setProblem(messageOf(error)));
    return () => {
      closed = true;
      Promise.all([opening, watching])
        .then(([opened, stop]) => (stop(), opened.call("session.close", {})))
        .catch(() => {});
    };
  }, []);

  const [id, question] = [...transcript.questions][0] ?? [];
  return (
    <Dialog title={title} onClose={onClose}>
      <div class="stack dialogue">
        {transcript.entries.map((entry) => entry.kind === "note" && <Markdown text={entry.text} />)}
        {problem ? (
          <Problem>{problem}</Problem>
        ) : question ? (
          <Question
            key={id}
            question={question}
            focus
            onAnswer={(answer) => session!.call("session.answer", { questionId: id!, answer })}
          />
        ) : (
          <p class="row muted" role="status">
            <span class="dot busy" /> Working…
          </p>
        )}
      </div>
    </Dialog>
  );
}
