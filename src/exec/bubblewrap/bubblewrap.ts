// The sandbox on Linux. A session has one box, and another for each command that overlaps with a running one.
import { messageOf, UserError } from "../../base/errors.ts";
import { isWithin } from "../../base/files.ts";
import type { RunRequest, RunResult } from "../../plugin/services.ts";
import type { Sandbox, SandboxParts, Terms } from "../sandbox.ts";
import { type Box, createBox } from "./box.ts";
import { hasLostFolder, type Mount, planMounts } from "./mounts.ts";

/** What a shell reports for a command that was killed. */
const KILLED = 137;
const RESTARTED = "The sandbox was started anew, which ended the processes that were running in it.";

export function createBubblewrap(parts: SandboxParts): Sandbox {
  let boxes: Box[] = [];
  const taken = new Set<Box>();
  /** Taken by a command that nobody waits for. */
  const lent = new WeakSet<Box>();
  /** Boxes in which the last command left something running. */
  const occupied = new WeakSet<Box>();
  const closing = new Set<Promise<void>>();
  const notes = new Set<string>();
  let plan: { terms: Terms; mounts: Mount[] } | undefined;
  let warned = false;
  let closed = false;

  function retire(box: Box): void {
    if (occupied.has(box) && !closed) notes.add(RESTARTED);
    boxes = boxes.filter((other) => other !== box);
    const ended = box.close().finally(() => closing.delete(ended));
    closing.add(ended);
  }

  /** Mounts cannot be added to a box, so one that lacks any is replaced. */
  function isOutdated(box: Box, terms: Terms, mounts: Mount[]): boolean {
    if (!box.isAlive() || box.terms.key !== terms.key || hasLostFolder(box.mounts)) return true;
    // A new socket or credential file does not cost the user a running server: it is hidden once the box is empty.
    if (occupied.has(box)) return false;
    return box !== boxes.find((each) => !taken.has(each)) || mounts.some(({ key }) => !box.covers.has(key));
  }

  function freeBox(): Box {
    if (closed) throw new Error("The session is closed.");
    const terms = parts.terms();
    if (plan?.terms !== terms || hasLostFolder(plan.mounts)) plan = { terms, mounts: planMounts(terms) };
    for (const box of boxes) if (!taken.has(box) && isOutdated(box, terms, plan.mounts)) retire(box);
    let box = boxes.find((each) => !taken.has(each));
    if (!box) boxes.push((box = createBox(parts, terms, planMounts(terms))));
    return box;
  }

  /** A start can fail because a path went away meanwhile, and a waiting job because a process killed it. */
  const twice = <Value>(work: () => Promise<Value>) => work().catch(work);

  async function take(): Promise<Box> {
    const box = freeBox();
    taken.add(box);
    const hasNetwork = await box.ready().catch((error: unknown) => {
      taken.delete(box);
      throw error;
    });
    if (!hasNetwork && !warned && box.isAlive()) {
      warned = true;
      parts.warn(`Commands have no network, since ${process.execPath} does not run in the sandbox.`);
    }
    return box;
  }

  async function run(request: RunRequest): Promise<RunResult> {
    const box = await twice(take).catch((error: unknown) => {
      throw new UserError(`The command was not run, since the sandbox did not start: ${messageOf(error)}`);
    });
    void request.background?.then(() => lent.add(box));
    try {
      const exitCode = await box.run(request);
      if (!box.isAlive()) notes.add(RESTARTED);
      if (box.hasProcesses()) occupied.add(box);
      else occupied.delete(box);
      const said = [...notes];
      notes.clear();
      return { exitCode: exitCode ?? (request.signal?.aborted ? null : KILLED), notes: said };
    } finally {
      taken.delete(box);
      lent.delete(box);
    }
  }

  return {
    kind: "bubblewrap",
    // While a command runs, there is no knowing that a second box will be needed.
    prepare: () => twice(async () => ([...taken].every((box) => lent.has(box)) ? freeBox().prepare() : undefined)),
    run,
    isBusy() {
      for (const box of boxes) if (occupied.has(box) && box.isAlive() && !box.hasProcesses()) occupied.delete(box);
      return boxes.some((box) => taken.has(box) || (occupied.has(box) && box.isAlive()));
    },
    seals: (path) =>
      boxes.length > 0 &&
      boxes.every(
        ({ mounts }) => (mounts.findLast((mount) => isWithin(path, mount.path))?.access ?? "write") !== "write",
      ),
    publish: () => Promise.all(boxes.map((box) => box.lookInside())),
    link: () => Promise.all(boxes.map(async (box) => box.lookOutside())),
    async close() {
      closed = true;
      boxes.forEach(retire);
      await Promise.all(closing);
    },
  };
}
