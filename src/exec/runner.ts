// Chooses what confines a command, and gathers what the sandbox has to say about it.
import { mkdirSync, mkdtempSync, rmdirSync, rmSync } from "node:fs";
import { attempt } from "../base/attempt.ts";
import { messageOf, UserError } from "../base/errors.ts";
import { once } from "../base/once.ts";
import { oneLine } from "../base/text.ts";
import type { Limits, RunRequest, RunResult, SandboxKind } from "../plugin/services.ts";
import type { Layout, LiveBoundary } from "./boundary/boundary.ts";
import { limitedLayout } from "./boundary/limits.ts";
import { createBubblewrap } from "./bubblewrap/bubblewrap.ts";
import { prepareCaches } from "./caches.ts";
import type { Direct, Launch } from "./direct.ts";
import type { ExecParts } from "./exec.ts";
import { isPiped } from "./job.ts";
import { createHosts } from "./network/hosts.ts";
import { findProgram } from "./processes.ts";
import type { Sandbox, SandboxParts, Terms } from "./sandbox.ts";
import { createUpkeep, type Upkeep } from "./upkeep.ts";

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
  /** `null` where none works. */
  let sandbox: Sandbox | null | undefined;
  /** That one, and those of single commands. The upkeep is for them all. */
  const shared = new Set<Sandbox>();
  const limited = new Set<Sandbox>();
  let direct: Promise<Direct> | undefined;
  let latest: Terms | undefined;
  let upkeep: Upkeep | undefined;
  let closed = false;

  const ownEnv = once(() => {
    mkdirSync(parts.blobFolder, { recursive: true, mode: 0o700 });
    return prepareCaches(boundary.layout().caches, places.userHome, parts.env);
  });

  /** Nobody is there to close an editor. */
  const commandEnv = () => ({ ...secrets.childEnv(), GIT_EDITOR: "true" });

  function program(name: string): string {
    const path = programs.get(name) ?? findProgram(name, parts.env.PATH, boundary.layout());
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

  async function create(among: Set<Sandbox>, own: Partial<SandboxParts> = {}): Promise<Sandbox> {
    const make =
      process.platform === "darwin" ? (await import("./seatbelt/seatbelt.ts")).createSeatbelt : createBubblewrap;
    if (closed) throw new Error("The session is closed.");
    const made = make({ terms, hosts, program, warn, ...own });
    among.add(made);
    return made;
  }

  const start = once(async () => {
    let candidate: Sandbox | undefined;
    try {
      candidate = await create(shared);
      await candidate.prepare();
      upkeep = createUpkeep({ places, boundary, program, sandboxes: shared, hosts, warn });
      sandbox = candidate;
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

  async function runAlone(among: Set<Sandbox>, request: RunRequest, own: Partial<SandboxParts>): Promise<RunResult> {
    const alone = await create(among, { ...own, piped: isPiped(request) });
    return alone.run(request).finally(() => (among.delete(alone), alone.close()));
  }

  async function runLimited(request: RunRequest, limits: Limits): Promise<RunResult> {
    const usual = terms();
    const layout = limitedLayout(usual.layout, limits, places, parts.env);
    const scratch = mkdtempSync(`${layout.temporary.at(-1)}/snaffle-`);
    layout.rules.set(scratch, "write");
    const own = { ...usual, layout, env: { ...usual.env, TMPDIR: scratch } };
    const ownHosts = createHosts({
      ...parts,
      async permit({ effects: [effect] }) {
        const allowed = effect?.kind === "network" && (await limits.reaches(effect.host, effect.port!));
        return { allowed, unsandboxed: false, reason: "This program may not reach it." };
      },
    });
    try {
      const result = await runAlone(limited, request, { terms: () => own, hosts: ownHosts });
      return { ...result, notes: ownHosts.takeNotes() };
    } finally {
      ownHosts.close();
      attempt(() => rmSync(scratch, { recursive: true, force: true }));
    }
  }

  async function runConfined(request: RunRequest): Promise<RunResult> {
    const watch = hosts.watch(request);
    try {
      const linked: RunRequest = {
        ...request,
        onStart: (ports) => request.onStart?.(() => ports().finally(upkeep!.tendPorts)),
      };
      const result = await (isPiped(request) ? runAlone(shared, linked, {}) : sandbox!.run(linked));
      return { ...result, denial: await watch.settled(result.exitCode) };
    } finally {
      watch.end();
    }
  }

  async function runUnconfined(request: RunRequest): Promise<RunResult> {
    return { exitCode: await (await loadDirect()).run(request, unconfined()), notes: [] };
  }

  return {
    get kind(): SandboxKind | undefined {
      return sandbox === null || !settings().sandbox.enabled ? "none" : sandbox?.kind;
    },
    sandbox: async (): Promise<SandboxKind> => (await current())?.kind ?? "none",

    async warm(): Promise<void> {
      // First, so that nothing planted is sealed in, and then taken for the user's.
      await upkeep?.catchUp();
      boundary.refresh();
      const confining = await current();
      if (confining) return confining.prepare();
      const loaded = await loadDirect();
      if (!closed) loaded.prepare(unconfined());
    },

    async run(request: RunRequest): Promise<RunResult> {
      const confining = await current();
      if (confining && request.limits) return runLimited(request, request.limits);
      const isConfined = Boolean(confining && (parts.readOnly || !request.unsandboxed));
      const work = () => (isConfined ? runConfined(request) : runUnconfined(request));
      return upkeep ? upkeep.around(request, isConfined, work) : work();
    },

    async close(): Promise<void> {
      closed = true;
      hosts.close();
      const ending = Promise.all([
        ...[...shared, ...limited].map((each) => each.close()),
        direct?.then((loaded) => loaded.close()),
      ]);
      await (upkeep?.close(ending) ?? ending);
      // It goes only if nothing was saved in it.
      attempt(() => rmdirSync(parts.blobFolder));
    },
  };
}
