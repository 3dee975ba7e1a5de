// The sessions that a host has in memory.
import { placesFor } from "../config/places.ts";
import { ProtocolError } from "../protocol/errors.ts";
import type { Params } from "../protocol/methods.ts";
import { findSession, forkSession, newSessionId } from "../session/shelf.ts";
import type { Agent } from "./agent.ts";
import { claimLog } from "./claim.ts";
import { type HostOptions, openAgent } from "./open.ts";

type OpenParams = Params<"session.open">;

/** How a long-lived host brings a session back, after it has left memory or the host has crashed. */
export interface Keeper {
  /** A session leaves memory after this long with no work and nobody watching. */
  idleMs: number;
  awake(id: string, params: OpenParams): void;
  asleep(id: string): void;
  forget(id: string): void;
  recall(id: string): OpenParams | undefined;
  settingsOf(id: string): OpenParams["settings"];
}

interface Held {
  agent: Agent;
  release(): void;
}

export type Pool = ReturnType<typeof createPool>;

export function createPool(options: HostOptions) {
  const { env, keeper } = options;
  const held = new Map<string, Promise<Held>>();
  const closing = new Map<string, Promise<void>>();
  let stopping = false;

  async function load(id: string, params: OpenParams, whenBusy: "fork" | "refuse"): Promise<Held> {
    await closing.get(id);
    const claim = await claimLog(placesFor(params.workspace, env), id, whenBusy);
    const { id: claimed, workspace } = claim.header;
    try {
      const agent = await openAgent(options, claim, params);
      let kept = { ...params, workspace };
      keeper?.awake(claimed, kept);
      // Later choices beat the opening ones, so that a tightened mode does not come back loose.
      agent.engine.session.listen(({ event }) => {
        if (!keeper || event?.type !== "session.configured") return;
        const { type: _type, seq: _seq, at: _at, title: _title, ...choices } = event;
        const made = Object.entries(choices).filter(([, value]) => value !== undefined);
        keeper.awake(claimed, (kept = { ...kept, settings: { ...kept.settings, ...Object.fromEntries(made) } }));
      });
      const release = keeper ? unloadWhenIdle(agent, keeper, claim.release) : claim.release;
      return { agent, release };
    } catch (error) {
      claim.release();
      throw error;
    }
  }

  async function hold(id: string, params: OpenParams, whenBusy: "fork" | "refuse"): Promise<Agent> {
    if (stopping) throw new ProtocolError("closed", "snaffle is stopping.");
    const loading = held.get(id) ?? load(id, params, whenBusy);
    held.set(id, loading);
    const { agent } = await loading.catch((error: unknown) => {
      held.delete(id);
      throw error;
    });
    // It is a fork, if the session was busy.
    if (agent.engine.session.id !== id && held.delete(id)) held.set(agent.engine.session.id, loading);
    return agent;
  }

  function unloadWhenIdle(agent: Agent, { idleMs, asleep }: Keeper, release: () => void): () => void {
    const { session } = agent.engine;
    let lastSeq = session.seq;
    const timer = setInterval(() => {
      const idle = session.seq === lastSeq && !agent.inUse();
      lastSeq = session.seq;
      if (!idle) return;
      // Closing takes a while, and by the next tick the id may be that of the session opened again.
      clearInterval(timer);
      unload(session.id, asleep).catch(() => {});
    }, idleMs / 2).unref();
    return () => {
      clearInterval(timer);
      release();
    };
  }

  async function unload(id: string, record?: (id: string) => void): Promise<void> {
    const loading = held.get(id);
    held.delete(id);
    record?.(id);
    if (!loading) return;
    const closed = loading.then(({ agent, release }) => agent.close().finally(release));
    closing.set(
      id,
      closed.catch(() => {}),
    );
    await closed.finally(() => closing.delete(id));
  }

  return {
    /** A session that is in memory already is shared as it is. A new one may be given its id. */
    open(params: OpenParams, newId?: string): Promise<Agent> {
      const { home, workspace } = placesFor(params.workspace, env);
      const { resume, fork } = params;
      if (resume === undefined) return hold(newId ?? newSessionId(workspace), params, "refuse");
      const id = held.has(resume) || keeper?.recall(resume) ? resume : findSession(home, workspace, resume);
      // What it was opened with holds whether or not it has left memory since, but yolo is not handed on.
      const { permission, ...last } = (!fork && keeper?.settingsOf(id)) || {};
      const settings = { ...last, ...(permission && permission !== "yolo" ? { permission } : {}), ...params.settings };
      return hold(fork ? forkSession(home, id) : id, { ...params, settings }, params.exclusive ? "refuse" : "fork");
    },
    async find(id: string): Promise<Agent> {
      const loading = held.get(id);
      if (loading) return (await loading).agent;
      const params = keeper?.recall(id);
      if (params) return hold(id, params, "refuse");
      throw new ProtocolError("noSuchSession", `Session ${id} is not open. Open it with session.open.`);
    },
    async all(): Promise<Agent[]> {
      const settled = await Promise.allSettled(held.values());
      return settled.flatMap((each) => (each.status === "fulfilled" ? [each.value.agent] : []));
    },
    /** Gives the session, if it was in memory. */
    async close(id: string): Promise<Agent | undefined> {
      const [closed] = await Promise.all([held.get(id), unload(id, keeper?.forget)]);
      return closed?.agent;
    },
    /** Stops a session's work and logs nothing of that, so the next host takes it up as after a crash. */
    async suspend(id: string): Promise<void> {
      (await held.get(id))?.agent.engine.session.freeze();
      await unload(id);
    },
    async closeAll(): Promise<void> {
      stopping = true;
      await Promise.all([...[...held.keys()].map((id) => unload(id, keeper?.asleep)), ...closing.values()]);
    },
  };
}
