// Looks after what runs in the session's sandboxes: puts back what it plants, and opens its servers to the user.
import type { RunRequest, RunResult } from "../plugin/services.ts";
import { createGuard, type GuardParts } from "./guard/guard.ts";
import type { Hosts } from "./network/hosts.ts";
import type { Sandbox } from "./sandbox.ts";

const TEND_EVERY_MS = 250;

interface UpkeepParts extends Omit<GuardParts, "seals"> {
  sandboxes: Set<Sandbox>;
  hosts: Hosts;
  warn(text: string): void;
}

export type Upkeep = ReturnType<typeof createUpkeep>;

export function createUpkeep(parts: UpkeepParts) {
  const { sandboxes, hosts, warn } = parts;
  const guard = createGuard({ ...parts, seals: (path) => [...sandboxes].every((each) => each.seals(path)) });
  const isBusy = () => [...sandboxes].some((each) => each.isBusy());
  /** For the model, with the next result. */
  const notes: string[] = [];
  /** The commands that someone waits for. */
  const awaited = new Set<RunRequest>();
  /** Something in the sandbox was running at the last look, so changes since then may be its work. */
  let wasBusy = false;
  let linkedPorts = "";
  let tending: NodeJS.Timeout | undefined;
  let closed = false;
  const isActive = () => wasBusy || awaited.size > 0;

  /** Changes that no command can have made are the user's, and stay. */
  async function review(suspect: boolean): Promise<void> {
    for (const text of await guard.review(suspect)) {
      notes.push(`${text} If the task needs the change, make it with unsandboxed: true, which asks the user.`);
      warn(text);
    }
  }

  /** Catches up with what has happened between commands. */
  async function catchUp(): Promise<void> {
    if (awaited.size > 0) return;
    const suspect = wasBusy;
    wasBusy &&= isBusy();
    await review(suspect);
  }

  async function tendPorts(): Promise<void> {
    await Promise.all([...sandboxes].map((each) => each.publish?.()));
    const ports = hosts.ownPorts().join();
    if (ports === linkedPorts) return;
    linkedPorts = ports;
    await Promise.all([...sandboxes].map((each) => each.link?.()));
  }

  function tendSoon(): void {
    if (!closed && isActive()) tending ??= setTimeout(() => void tend().catch(() => {}), TEND_EVERY_MS);
  }

  async function tend(): Promise<void> {
    tending = undefined;
    if (!isActive() && !linkedPorts) return;
    tendSoon();
    await catchUp();
    await tendPorts();
  }

  async function afterConfined(): Promise<void> {
    wasBusy = isBusy();
    await review(true);
    if (wasBusy || linkedPorts) await tendPorts();
  }

  return {
    catchUp,
    tendPorts,

    /** Looks before and after `work`, which runs the command. */
    async around(request: RunRequest, isConfined: boolean, work: () => Promise<RunResult>): Promise<RunResult> {
      await catchUp();
      awaited.add(request);
      // Later than the start of the run, so that its sandbox is seen to be busy.
      void request.background?.then(() =>
        setImmediate(() => {
          if (awaited.delete(request) && isConfined) wasBusy = true;
        }),
      );
      try {
        if (isConfined) tendSoon();
        const result = await (isConfined ? work().finally(afterConfined) : work());
        if (!isConfined && awaited.has(request)) await review(false);
        return { ...result, notes: [...result.notes, ...hosts.takeNotes(), ...notes.splice(0)] };
      } finally {
        awaited.delete(request);
        tendSoon();
      }
    },

    /** `ending` settles once nothing runs any more. */
    async close(ending: Promise<unknown>): Promise<void> {
      closed = true;
      clearTimeout(tending);
      await ending;
      if (isActive()) await review(true);
    },
  };
}
