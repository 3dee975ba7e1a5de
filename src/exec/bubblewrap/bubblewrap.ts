// The sandbox on Linux. A session has one box, and another for each command that overlaps with a running one.
import { messageOf, UserError } from "../../base/errors.ts";
import { isWithin } from "../../base/files.ts";
import type { RunRequest, RunResult } from "../../plugin/services.ts";
import type { Sandbox, SandboxParts } from "../sandbox.ts";
import { type Box, createBox } from "./box.ts";
import { planMounts } from "./mounts.ts";

/** What a shell reports for a command that was killed. */
const KILLED = 137;
const RESTARTED = "The sandbox was started anew, which ended the processes that were running in it.";

export function createBubblewrap(parts: SandboxParts): Sandbox {
  let boxes: Box[] = [];
  const taken = new Set<Box>();
  /** Boxes in which the last command left something running. */
  const occupied = new WeakSet<Box>();
  const closing = new Set<Promise<void>>();
  const notes = new Set<string>();
  let checked: unknown;
  let warned = false;
  let closed = false;

  function retire(box: Box): void {
    if (occupied.has(box) && !closed) notes.add(RESTARTED);
    boxes = boxes.filter((other) => other !== box);
    const ended = box.close().finally(() => closing.delete(ended));
    closing.add(ended);
  }

  /** The first box that is free, under the latest terms. Mounts cannot be added to a box, so it is replaced. */
  function freeBox(): Box {
    if (closed) throw new Error("The session is closed.");
    const terms = parts.terms();
    const mounts = checked === terms && boxes.some((box) => box.isAlive() && !taken.has(box)) ? [] : planMounts(terms);
    checked = terms;
    for (const [index, box] of boxes.filter((each) => !taken.has(each)).entries()) {
      if (box.isAlive() && occupied.has(box) && !box.hasProcesses()) occupied.delete(box);
      const has = new Set(mounts.length > 0 ? box.mounts.map(({ key }) => key) : []);
      const isBehind = mounts.some(({ key }) => !has.has(key));
      // A new socket or credential file does not cost the user a running server: it is hidden once the box is empty.
      const canGo = !occupied.has(box) && (isBehind || index > 0);
      if (!box.isAlive() || box.terms.key !== terms.key || canGo) retire(box);
    }
    let box = boxes.find((each) => !taken.has(each));
    if (!box) boxes.push((box = createBox(parts, terms, mounts.length > 0 ? mounts : planMounts(terms))));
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
    }
  }

  return {
    kind: "bubblewrap",
    // While a command runs, there is no knowing that a second box will be needed.
    prepare: () => twice(async () => (taken.size > 0 ? undefined : freeBox().prepare())),
    run,
    isBusy: () => boxes.some((box) => taken.has(box) || (occupied.has(box) && box.hasProcesses())),
    seals: (path) =>
      boxes.length > 0 &&
      boxes.every(
        ({ mounts }) => (mounts.findLast((mount) => isWithin(path, mount.path))?.access ?? "write") !== "write",
      ),
    async tend() {
      await Promise.all(boxes.map((box) => box.tend()));
    },
    async close() {
      closed = true;
      boxes.forEach(retire);
      await Promise.all(closing);
    },
  };
}
