// Sending a session's updates to one client: each event once and in order, at the client's own pace.
import type { Disposer } from "../plugin/services.ts";
import type { Notification } from "../protocol/methods.ts";
import type { OpenSession } from "../session/session.ts";

export interface Peer {
  notify(notification: Notification): void;
  /** While the client is not keeping up: settles once it has caught up, or has gone. */
  congestion(): Promise<void> | undefined;
}

/**
 * A client that falls behind is sent nothing until it has room, and then reads what it missed from the log.
 * So it holds up no run and takes no memory. It only misses deltas.
 */
export function subscribe(session: OpenSession, after: number, peer: Peer): { caughtUp: Promise<void>; end: Disposer } {
  let sent = after;
  let live = false;
  let ended = false;

  async function catchUp(): Promise<void> {
    live = false;
    for (let before = -1; sent < session.seq && sent > before;) {
      before = sent;
      for (const event of session.events(sent)) {
        const congestion = peer.congestion();
        if (congestion) await congestion;
        if (ended) return;
        peer.notify({ session: session.id, event });
        sent = event.seq;
      }
    }
    live = true;
  }

  const stopListening = session.listen((update) => {
    if (update.failure) return peer.notify({ session: session.id, ...update });
    if (!live) return;
    if (peer.congestion()) return void (update.event && catchUp().catch(end));
    sent = update.event?.seq ?? sent;
    peer.notify({ session: session.id, ...update });
  });

  function end(): void {
    ended = true;
    stopListening();
  }

  return { caughtUp: catchUp(), end };
}
