// A session as the page holds it. Looking at one only reads its log: it is opened in the daemon once the user acts,
// so that a look neither takes it from a terminal nor sets an unfinished turn going.
import { type Signal, signal } from "@preact/signals";
import { messageOf } from "../../../base/errors.ts";
import { randomId } from "../../../base/ids.ts";
import { createQueue } from "../../../base/queue.ts";
import { oneLine } from "../../../base/text.ts";
import type { SessionClient } from "../../../client/session.ts";
import { emptyTranscript, foldTranscript, type Transcript } from "../../../client/transcript.ts";
import { ERROR_CODES, type ProtocolError } from "../../../protocol/errors.ts";
import type { Event } from "../../../protocol/events.ts";
import type { Attachment, Params, SessionStatus, SessionSummary, Update } from "../../../protocol/methods.ts";
import { textOf } from "../../../protocol/parts.ts";
import { call, connections, link, listen, onNews } from "../connection.ts";
import { unsent } from "../kit/unsent.ts";

/** A longer draft could fill the browser's storage. */
const MOST_STORED_CHARACTERS = 100_000;
const CHANGES_STATUS = /^(session\.|turn\.(started|ended)|model\.responded|context\.edited)/;

export class LiveSession {
  readonly id: string;
  readonly summary = signal<SessionSummary>();
  /** Set once the daemon has the session. */
  readonly status = signal<SessionStatus>();
  readonly problem = signal<string>();
  /** The last try to open it found that another process has it. */
  readonly takenElsewhere = signal(false);
  /** The end of the conversation, and as much before it as `loadEarlier` has added. It is changed in place. */
  readonly transcript = emptyTranscript();
  /** Goes up, at most once a frame, when the transcript has changed. */
  readonly revision = signal(0);
  /** What is in the composer. */
  readonly draft: Signal<string>;

  /** Where in the log the transcript starts, and the last event in it. */
  #start = 0;
  #seq = 0;
  /** Earlier events from here on were taken back. */
  #rewoundTo = Infinity;
  /** The connection on which it is subscribed. */
  #subscribedOn = 0;
  #frame = 0;
  #closed = false;
  #unsure?: { text: string; inputId: string };
  readonly #inLine = createQueue();
  readonly #listeners = new Set<(event: Event) => void>();
  readonly #stops: (() => void)[];

  constructor(id: string) {
    this.id = id;
    const isStored = (text: string) => text.length < MOST_STORED_CHARACTERS;
    this.draft = unsent(`draft ${id}`, sessionStorage.getItem(id) ?? "", (text) => !isStored(text));
    this.#stops = [
      this.draft.subscribe((text) =>
        text && isStored(text) ? sessionStorage.setItem(id, text) : sessionStorage.removeItem(id),
      ),
      listen((update) => update.session === id && this.#hear(update)),
      onNews("sessions", (ids) => (ids as string[]).includes(id) && !this.#isLive && this.#catchUp()),
      onNews("settings", () => this.#isLive && this.refresh()),
      connections.subscribe(() => this.#catchUp()),
    ];
  }

  /** The transcript, for a component that is to be drawn again when it changes. */
  get current(): Transcript {
    void this.revision.value;
    return this.transcript;
  }

  get hasEarlier(): boolean {
    return this.#start > 0;
  }

  get #isLive(): boolean {
    return this.#subscribedOn === connections.peek();
  }

  /** Calls a method on the session, which is opened first if need be. */
  readonly call: SessionClient["call"] = async (method, params) => {
    await this.open();
    return call(method, { ...params, session: this.id } as Params<typeof method>);
  };

  /** One that the daemon knows comes back as it was first opened. */
  async open(): Promise<void> {
    if (this.#isLive) return;
    await this.#inLine(async () => {
      if (this.#isLive) return;
      await call("session.status", { session: this.id }).catch((error: ProtocolError) => {
        if (error.code !== ERROR_CODES.noSuchSession || !this.summary.value) throw error;
        const { workspace } = this.summary.value;
        return call("session.open", { workspace, resume: this.id, exclusive: true, attended: true });
      });
      await this.#subscribe();
    }).catch((error: ProtocolError) => {
      this.takenElsewhere.value = error.code === ERROR_CODES.busy;
      throw error;
    });
  }

  /** Gives the message's id. One whose answer was lost keeps it, so that sending it again cannot say it twice. */
  async send(text: string, attachments?: Attachment[]): Promise<string> {
    if (this.#unsure?.text !== text) this.#unsure = { text, inputId: randomId() };
    const { inputId } = this.#unsure;
    await this.call("session.send", { text, inputId, attachments });
    this.#unsure = undefined;
    return inputId;
  }

  /** Hears each event that comes from now on. Returns the function that stops it. */
  onEvent(listener: (event: Event) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  loadEarlier(): Promise<void> {
    return this.#inLine(async () => {
      if (!this.hasEarlier) return;
      const { events, start } = await call("log.read", { session: this.id, before: this.#start });
      const earlier = emptyTranscript();
      for (const event of events) foldTranscript(earlier, { event });
      this.transcript.entries.unshift(...earlier.entries.filter(({ seq }) => seq < this.#rewoundTo));
      this.transcript.ratings = new Map([...earlier.ratings, ...this.transcript.ratings]);
      for (const event of events) this.#noteRewind(event);
      this.#start = start;
      this.revision.value++;
    });
  }

  refresh(): void {
    call("session.status", { session: this.id }).then(
      (status) => (this.status.value = status),
      () => {},
    );
  }

  close(): void {
    this.#closed = true;
    for (const stop of this.#stops) stop();
    call("session.unsubscribe", { session: this.id }).catch(() => {});
  }

  #catchUp(): void {
    this.#inLine(async () => {
      if (this.#isLive) return;
      const after = this.summary.value && this.#seq;
      const { summary, events, start, held } = await call("log.read", { session: this.id, after });
      if (after === undefined) this.#start = start;
      // A stretch that begins with a reply begins within a turn.
      if (after === undefined && start > 0) this.transcript.runningSince = events[0]?.at;
      for (const event of events) this.#fold(event);
      [this.summary.value, this.problem.value] = [summary, undefined];
      this.revision.value++;
      if (held || this.status.value) await this.#subscribe().catch(() => (this.status.value = undefined));
    }).catch((error: unknown) => link.value === "up" && (this.problem.value = messageOf(error)));
  }

  async #subscribe(): Promise<void> {
    if (this.#closed) return;
    const connection = connections.value;
    // What streamed meanwhile is not sent again. It comes with the whole reply.
    this.transcript.draft = emptyTranscript().draft;
    await call("session.subscribe", { session: this.id, after: this.#seq });
    this.status.value = await call("session.status", { session: this.id });
    this.#subscribedOn = connection;
    this.takenElsewhere.value = false;
  }

  #noteRewind(event: Event): void {
    if (event.type === "session.rewound") this.#rewoundTo = Math.min(this.#rewoundTo, event.to);
  }

  #retitle(event: Event): void {
    const summary = this.summary.value!;
    if (event.type === "session.configured" && event.title) this.summary.value = { ...summary, title: event.title };
    if (event.type === "input.queued" && !summary.title)
      this.summary.value = { ...summary, title: oneLine(textOf(event.parts), 100) };
  }

  #fold(event: Event): void {
    if (event.seq <= this.#seq) return;
    this.#seq = event.seq;
    this.#noteRewind(event);
    foldTranscript(this.transcript, { event });
    for (const listener of this.#listeners) listener(event);
  }

  #hear({ event, delta, failure }: Update): void {
    // A lost connection is shown by the shell, and mended.
    if (failure) this.#subscribedOn = 0;
    if (failure)
      void call("ping", {}).then(
        () => (foldTranscript(this.transcript, { failure }), this.revision.value++),
        () => {},
      );
    if (event) this.#fold(event);
    else foldTranscript(this.transcript, { delta });
    if (event) this.#retitle(event);
    if (event && this.#isLive && CHANGES_STATUS.test(event.type)) this.refresh();
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => ((this.#frame = 0), this.revision.value++));
  }
}

/** What each of a session's tabs is given. `path` is the rest of the route, after the tab's name. */
export interface PaneProps {
  session: LiveSession;
  path: string[];
}
