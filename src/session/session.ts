// An open session: a log, the folds over it, and those who listen to it.
import type { Blobs, Disposer, Session } from "../plugin/services.ts";
import type { Event, EventBody } from "../protocol/events.ts";
import type { Update } from "../protocol/methods.ts";
import { type Context, emptyContext, foldContext } from "./context.ts";
import { mapStrings, parseEvents } from "./events.ts";
import { emptyStanding, foldStanding, type Standing } from "./standing.ts";
import type { LogStore } from "./store.ts";

export type Header = Extract<EventBody, { type: "session.created" }>;

export interface OpenSession extends Session {
  parent?: string;
  readonly context: Context;
  readonly standing: Standing;
  readonly seq: number;
  /** The text as the log would hold it. */
  clean(text: string): string;
  /** Reads the log into every fold registered so far, in one pass. Call it once, before the first append. */
  load(): void;
  listen(listener: (update: Update) => void): Disposer;
  /** A turn could not even log its end, so clients that wait for that must hear of it another way. */
  reportFailure(message: string): void;
  /** Nothing is logged from now on, so whoever opens the log next finds it as after a crash. */
  freeze(): void;
  close(): Promise<void>;
}

export interface SessionParts {
  /** Written with the first event, so that a session in which nothing happens leaves no file. */
  header: Header;
  path: string;
  store: LogStore;
  blobs: Blobs;
  mask(text: string): string;
}

interface Fold {
  reset(): void;
  step(event: Event): void;
}

export function createSession({ header, path, store, blobs, mask }: SessionParts): OpenSession {
  const folds = new Set<Fold>();
  const listeners = new Set<(update: Update) => void>();
  const rewinds: { to: number; seq: number }[] = [];
  const standing = emptyStanding();
  let seq = 0;
  let loaded = false;
  let frozen = false;

  const events = (after = 0) => parseEvents(store.read(), path, after);
  const tell = (update: Update) => listeners.forEach((listener) => listener(update));
  // A lone surrogate earns a 400 from every provider.
  const clean = (text: string) => mask(text).toWellFormed();

  function record(event: Event): void {
    seq = event.seq;
    foldStanding(standing, event);
    if (event.type === "session.rewound") rewinds.push(event);
    else for (const each of folds) each.step(event);
  }

  function refold(which: Iterable<Fold>): void {
    for (const each of which) each.reset();
    for (const event of events()) {
      if (rewinds.some((rewind) => event.seq >= rewind.to && event.seq <= rewind.seq)) continue;
      for (const each of which) each.step(event);
    }
  }

  function append(body: EventBody): Event {
    if (frozen) return { ...body, seq, at: Date.now() };
    if (seq === 0 && body !== header) append(header);
    const event: Event = mapStrings({ seq: seq + 1, at: Date.now(), ...body }, clean);
    store.append(JSON.stringify(event));
    record(event);
    if (event.type === "session.rewound") refold(folds);
    tell({ event });
    return event;
  }

  function fold<State>(initial: () => State, step: (state: State, event: Event) => void) {
    const view = { current: initial(), dispose: () => void folds.delete(entry) };
    const entry: Fold = { reset: () => (view.current = initial()), step: (event) => step(view.current, event) };
    if (loaded && seq > 0) refold([entry]);
    folds.add(entry);
    return view;
  }

  const context = fold(emptyContext, foldContext);

  return {
    id: header.id,
    parent: header.parent,
    path,
    blobs,
    standing,
    events,
    append,
    fold,
    clean,
    get seq() {
      return seq;
    },
    get context() {
      return context.current;
    },
    get prompt() {
      return context.current;
    },
    get tokens() {
      return context.current.tokens;
    },
    load() {
      for (const event of events()) record(event);
      if (rewinds.length > 0) refold(folds);
      loaded = true;
    },
    push: (delta) => tell({ delta }),
    reportFailure: (failure) => tell({ failure }),
    listen(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    freeze: () => void (frozen = true),
    close: () => store.close(),
  };
}
