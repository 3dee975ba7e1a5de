// One session, as a front sees it. This runs in a browser too.
import { UserError } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import type { Event, TurnReport } from "../protocol/events.ts";
import type { Attachment, Connection, MethodName, Params, Result, SessionStatus, Update } from "../protocol/methods.ts";

type SessionMethod = { [Name in MethodName]: Params<Name> extends { session: string } ? Name : never }[MethodName];

export interface SessionClient {
  /** How the session stood when it was opened. */
  opened: SessionStatus;
  call<Name extends SessionMethod>(method: Name, params: Omit<Params<Name>, "session">): Promise<Result<Name>>;
  /** Hears each event after `after`, then updates as they come. Call it once. Returns the function that stops it. */
  watch(after: number, listener: (update: Update) => void): Promise<() => void>;
  /** Sends a message, and resolves when the turn that took it has ended. The session must be watched. */
  run(text: string, attachments?: Attachment[]): Promise<TurnReport>;
}

/** People meet the `plan` profile as one more mode. */
export const modeOf = ({ profile, permission }: SessionStatus) => (profile === "plan" ? "plan" : permission);

/** Is shown a session's events in order, and gives the one that settles an input: the end of its turn, or its being dropped. */
export function followInput(inputId: string) {
  let [queued, admitted] = [false, false];
  return (event: Event) => {
    queued ||= event.type === "input.queued" && event.id === inputId;
    admitted ||= event.type === "message.added" && event.inputId === inputId;
    if (event.type === "input.dropped" && event.id === inputId) return event;
    if (event.type !== "turn.ended" || !queued) return undefined;
    // Input that came as a turn was winding up is taken by the next, which follows only a turn that ended well.
    return admitted || (event.outcome !== "done" && event.outcome !== "blocked") ? event : undefined;
  };
}

export async function openSession(connection: Connection, params: Params<"session.open">): Promise<SessionClient> {
  const opened = await connection.call("session.open", params);
  const call: SessionClient["call"] = (method, rest) =>
    connection.call(method, { ...rest, session: opened.id } as Params<typeof method>);
  const listen = (listener: (update: Update) => void) =>
    connection.listen((notification) => {
      if (notification.session === opened.id) listener(notification);
    });

  return {
    opened,
    call,
    async watch(after, listener) {
      const stop = listen(listener);
      await call("session.subscribe", { after });
      return () => {
        stop();
        // A session that has closed, or whose connection has, sends nothing anyway.
        call("session.unsubscribe", {}).catch(() => {});
      };
    },
    run(text, attachments) {
      const inputId = randomId();
      const follow = followInput(inputId);
      let stop: () => void;
      return new Promise<TurnReport>((resolve, reject) => {
        stop = listen(({ event, failure }) => {
          if (failure) reject(new UserError(failure));
          const last = event && follow(event);
          if (last?.type === "turn.ended") resolve(last);
          else if (last) reject(new UserError("The message was taken back before the model saw it."));
        });
        call("session.send", { inputId, text, attachments }).catch(reject);
      }).finally(() => stop());
    },
  };
}
