// Everything that waits for the user. It is followed on every page, for the count and the notifications.
import { computed, effect, type Signal, signal } from "@preact/signals";
import { attempt } from "../../../base/attempt.ts";
import type { AgentSummary } from "../../../protocol/groups/agents.ts";
import type { Waiting } from "../../../protocol/groups/home.ts";
import type { JobStatus } from "../../../protocol/groups/schedules.ts";
import { call } from "../connection.ts";
import { keepLoaded } from "../hooks.ts";
import { Button } from "../kit/controls.tsx";
import { folderName } from "../kit/format.ts";
import { href } from "../router.ts";
import { AskedElsewhere, Question } from "../views/question.tsx";

const questions = signal<Waiting[]>([]);
export const agents = signal<AgentSummary[]>([]);
const jobs = signal<JobStatus[]>([]);
/** A page on plain HTTP has no notifications. */
const permission = signal(isSecureContext ? globalThis.Notification?.permission : undefined);

interface Matter {
  title: string;
  text: string;
  link: string;
}

/** What needs a look but is no question. */
const matters = computed((): Matter[] => [
  ...agents.value.flatMap(({ id, name, faults: [fault], pending }) => {
    const text =
      fault?.message ??
      (pending.length > 0 && `Waits for your approval of: ${pending.map(({ key }) => key).join(", ")}`);
    return text ? { title: name, text, link: href("agents", id) } : [];
  }),
  ...jobs.value.flatMap(({ name, agent, paused, last }) =>
    paused && last?.state === "failed"
      ? { title: name, text: `Paused. ${paused}`, link: href("agents", ...(agent ? [agent] : [])) }
      : [],
  ),
]);

export const waitingCount = computed(() => questions.value.length + matters.value.length);
export const isWaiting = (id: string): boolean => questions.value.some(({ session }) => session === id);

export function notify({ title, text, link }: Matter, tag: string): Notification | undefined {
  if (permission.peek() !== "granted" || document.hasFocus()) return;
  // Some phones have the interface, and refuse it to a page.
  const shown = attempt(() => new Notification(title, { body: text, tag }));
  shown?.addEventListener("click", () => (focus(), location.assign(link)));
  return shown;
}

const follow = <Item,>(list: Signal<Item[]>, load: () => Promise<Item[]>, topic: string) =>
  keepLoaded(load, [topic], ({ value = [] }) => (list.value = value));

export function watchInbox(): void {
  follow(questions, () => call("home.inbox", {}), "sessions");
  follow(agents, () => call("agents.list", {}), "agents");
  follow(jobs, () => call("schedules.list", {}), "schedules");
  effect(() => void (document.title = waitingCount.value > 0 ? `(${waitingCount.value}) snaffle` : "snaffle"));

  const told = new Map<string, Notification | undefined>();
  effect(() => {
    const open = new Map<string, Matter>(matters.value.map((matter) => [matter.link + matter.text, matter]));
    for (const { id, session, title, question } of questions.value)
      open.set(id, { title: title || "snaffle", text: question.title, link: href("s", session) });
    for (const [tag, matter] of open) if (!told.has(tag)) told.set(tag, notify(matter, tag));
    for (const [tag, shown] of told) if (!open.has(tag) && told.delete(tag)) shown?.close();
  });
}

export const Inbox = () => (
  <section class="stack" aria-label="Inbox">
    <div class="row heading">
      <h2>Inbox</h2>
      <span class="muted grow">{waitingCount.value === 0 && "Nothing waits for you."}</span>
      {permission.value === "default" && (
        <Button
          kind="quiet"
          icon="bell"
          onClick={async () => (permission.value = await Notification.requestPermission())}
        >
          Notify me
        </Button>
      )}
    </div>
    {questions.value.map(({ id, session, title, workspace, question, held }, place) => (
      <div key={id} class="waiting">
        <a class="item" href={href("s", session)}>
          <span class="clip">{title || "New session"}</span>
          <span class="badge muted">{folderName(workspace)}</span>
        </a>
        {held ? (
          <Question
            question={question}
            session={session}
            place={place}
            onAnswer={(answer) => call("session.answer", { session, questionId: id, answer })}
          />
        ) : (
          <AskedElsewhere question={question} />
        )}
      </div>
    ))}
    {matters.value.map(({ title, text, link }) => (
      <a class="item card" href={link}>
        <span class="dot warning" />
        <span>
          <strong>{title}</strong> <span class="muted">{text}</span>
        </span>
      </a>
    ))}
  </section>
);
