// Chooses what confines a command, and gathers what the sandbox has to say about it.
import { mkdirSync, rmdirSync } from "node:fs";
import { messageOf, UserError } from "../base/errors.ts";
import { once } from "../base/once.ts";
import { oneLine } from "../base/text.ts";
import type { RunRequest, RunResult, SandboxKind } from "../plugin/services.ts";
import type { Layout, LiveBoundary } from "./boundary/boundary.ts";
import { attempt } from "./boundary/look.ts";
import { createBubblewrap } from "./bubblewrap/bubblewrap.ts";
import { prepareCaches } from "./caches.ts";
import type { Direct, Launch } from "./direct.ts";
import type { ExecParts } from "./exec.ts";
import { createGuard } from "./guard/guard.ts";
import { createHosts } from "./network/hosts.ts";
import { findProgram } from "./processes.ts";
import type { Sandbox, SandboxParts, Terms } from "./sandbox.ts";

const TEND_EVERY_MS = 250;

export type Runner = ReturnType<typeof createRunner>;

function remedyFor(failure: string): string {
  if (process.platform !== "linux") return "There is one on Linux, in WSL 2, and on macOS outside other sandboxes.";
  return /not installed|Unknown option/.test(failure)
    ? "Install or update the bubblewrap package, as with `sudo apt install bubblewrap`."
    : "Allow user namespaces: docs/sandbox.md says how, for containers and for Ubuntu.";
}

export function createRunner(parts: ExecParts, boundary: LiveBoundary) {
  const { places, settings, secrets, warn } = parts;
  const hosts = createHosts(parts);
  const programs = new Map<string, string>();
  /** For the model, with the next result. */
  const notes: string[] = [];
  /** `null` where none works. */
  let sandbox: Sandbox | null | undefined;
  let candidate: Sandbox | undefined;
  let direct: Promise<Direct> | undefined;
  let latest: Terms | undefined;
  let tending: NodeJS.Timeout | undefined;
  let running = 0;
  /** Something in the sandbox was running at the last look, so changes since then may be its work. */
  let wasBusy = false;
  let closed = false;

  const guard = once(() => createGuard({ places, boundary, program, seals: (path) => sandbox!.seals(path) }));
  const ownEnv = once(() => {
    mkdirSync(parts.blobFolder, { recursive: true, mode: 0o700 });
    return prepareCaches(boundary.layout().caches, places.userHome, parts.env);
  });

  /** Nobody is there to close an editor. */
  const commandEnv = () => ({ ...secrets.childEnv(), GIT_EDITOR: "true" });

  function program(name: string): string {
    const path = programs.get(name) ?? findProgram(name, parts.env.PATH, boundary.layout().rules);
    if (!path) throw new UserError(`${name} is not installed.`);
    programs.set(name, path);
    return path;
  }

  function terms(layout: Layout = boundary.layout()): Terms {
    if (latest?.layout === layout) return latest;
    const env = commandEnv();
    const key = JSON.stringify([settings().sandbox, settings().permissions.add_dirs, env]);
    return (latest = { layout, key, env: { ...env, ...ownEnv() } });
  }

  const start = once(async () => {
    const lent: SandboxParts = { terms, hosts, program, warn };
    try {
      candidate =
        process.platform === "darwin"
          ? (await import("./seatbelt/seatbelt.ts")).createSeatbelt(lent)
          : createBubblewrap(lent);
      await candidate.prepare();
      sandbox = candidate;
      guard();
    } catch (error) {
      if (closed) throw error;
      await candidate?.close();
      sandbox = null;
      const failure = oneLine(messageOf(error), 200).replace(/\.?$/, ".");
      warn(`Commands have no sandbox here: ${failure} ${remedyFor(failure)} Or set sandbox.enabled = false.`);
    }
  });

  async function current(): Promise<Sandbox | undefined> {
    if (!settings().sandbox.enabled) return undefined;
    await start();
    return sandbox ?? undefined;
  }

  const loadDirect = () => (direct ??= import("./direct.ts").then(({ createDirect }) => createDirect()));
  const unconfined = (): Launch => ({ argv: [program("bash")], env: commandEnv() });

  /** Puts back what commands have planted. Changes that no command can have made are the user's. */
  async function review(suspect: boolean): Promise<void> {
    for (const text of await guard().review(suspect)) {
      notes.push(`${text} If the task needs the change, make it with unsandboxed: true, which asks the user.`);
      warn(text);
    }
  }

  function tendSoon(): void {
    if (closed || (running === 0 && !wasBusy)) return;
    tending ??= setTimeout(() => void tend().catch(() => {}), TEND_EVERY_MS);
  }

  /** Catches up with what has happened between commands. */
  async function catchUp(): Promise<void> {
    if (!sandbox || running > 0) return;
    const suspect = wasBusy;
    wasBusy &&= sandbox.isBusy();
    await review(suspect);
  }

  async function tend(): Promise<void> {
    tending = undefined;
    tendSoon();
    await catchUp();
    await sandbox?.tend();
  }

  async function runConfined(confining: Sandbox, request: RunRequest): Promise<RunResult> {
    const watch = hosts.watch(request);
    tendSoon();
    try {
      const result = await confining.run(request);
      return { ...result, denial: await watch.settled(result.exitCode) };
    } finally {
      watch.end();
      wasBusy = confining.isBusy();
      await review(true);
      if (wasBusy) await confining.tend();
    }
  }

  async function runUnconfined(request: RunRequest): Promise<RunResult> {
    const exitCode = await (await loadDirect()).run(request, unconfined());
    if (sandbox) await review(false);
    return { exitCode, notes: [] };
  }

  const kind = (): SandboxKind | undefined =>
    sandbox === null || !settings().sandbox.enabled ? "none" : sandbox?.kind;

  return {
    get kind() {
      return kind();
    },
    sandbox: async (): Promise<SandboxKind> => (await current())?.kind ?? "none",

    async warm(): Promise<void> {
      // First, so that nothing planted is sealed in, and then taken for the user's.
      await catchUp();
      boundary.refresh();
      const confining = await current();
      if (confining) return confining.prepare();
      const loaded = await loadDirect();
      if (!closed) loaded.prepare(unconfined());
    },

    async run(request: RunRequest): Promise<RunResult> {
      const confining = await current();
      await catchUp();
      running++;
      const result = await (
        confining && !request.unsandboxed ? runConfined(confining, request) : runUnconfined(request)
      ).finally(() => running--);
      tendSoon();
      return { ...result, notes: [...result.notes, ...hosts.takeNotes(), ...notes.splice(0)] };
    },

    async close(): Promise<void> {
      closed = true;
      clearTimeout(tending);
      hosts.close();
      await Promise.all([candidate?.close(), direct?.then((loaded) => loaded.close())]);
      if (sandbox && (wasBusy || running > 0)) await review(true);
      // It goes only if nothing was saved in it.
      attempt(() => rmdirSync(parts.blobFolder));
    },
  };
}
