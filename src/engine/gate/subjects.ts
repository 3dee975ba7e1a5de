// A call's effects, broken into the things that a rule can name, each with what speaks against it.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { displayPath, isWithin } from "../../base/files.ts";
import { digest as sha256 } from "../../base/ids.ts";
import type { Effect } from "../../plugin/tool.ts";
import { type Concern, grave, routine } from "./concern.ts";
import {
  hiddenConcern,
  isInAny,
  isSecretFile,
  linkFree,
  readConcern,
  secretConcern,
  type Terrain,
  writeConcern,
} from "./paths.ts";
import { type Part, partsOf } from "./programs/index.ts";
import { plainHost } from "./rules/registries.ts";
import type { FAMILIES } from "./rules/syntax.ts";
import { isKnown, type NamedPath, shown } from "./shell/invocation.ts";

export interface Line extends Omit<Effect & { kind: "run" }, "kind"> {
  parts: Part[];
  /** It would run outside the sandbox. */
  leaves: boolean;
}

export type Subject = {
  concern?: Concern;
  /** Nothing is wrong with it but the company that it keeps, which takes it out of the sandbox. */
  rider?: boolean;
  family?: keyof typeof FAMILIES;
  line?: Line;
  tool?: { name: string; target: string };
} & (
  | { kind: "line"; line: Line }
  | { kind: "command"; line: Line; part: Part }
  | { kind: "read" | "write"; path: string }
  | { kind: "network"; host: string; port?: number }
  | { kind: "external"; name: string }
  | { kind: "other" }
);

export interface Circumstances {
  terrain: Terrain;
  manual: boolean;
  sandboxed: boolean;
  /** Some rule restricts paths, so a link to one of them must be followed. */
  followLinks: boolean;
}

export const digest = (text: string): string => sha256(text).slice(0, 24);

const digests = new WeakMap<Line, string>();
export function digestOf(line: Line): string {
  if (!digests.has(line)) digests.set(line, digest(JSON.stringify([line.command.trim(), line.cwd, line.leaves])));
  return digests.get(line)!;
}

export function subjectsOf(effect: Effect, circumstances: Circumstances): Subject[] {
  const { terrain, manual } = circumstances;
  switch (effect.kind) {
    case "read":
      return [{ ...effect, concern: readConcern(effect.path, terrain) }];
    case "write":
      return [
        {
          ...effect,
          concern: writeConcern(effect.path, terrain) ?? (manual ? changes(effect.path, terrain) : undefined),
        },
      ];
    case "run":
      return lineSubjects(effect, circumstances);
    case "network": {
      const place = { host: plainHost(effect.host), port: effect.port };
      return [{ kind: "network", ...place, concern: reaching(place, "a new host") }];
    }
    case "external": {
      const where = effect.name.startsWith("lamp__") ? "" : ", which runs outside the sandbox";
      return [{ ...effect, concern: routine(`It calls ${effect.name}${where}.`) }];
    }
    case "extend":
      return [
        {
          kind: "other",
          concern: { level: "extend", reason: `It gives the agent new code or instructions: ${effect.what}.` },
        },
      ];
    default:
      return [{ kind: "other", concern: grave("It has an effect that the gate does not know.") }];
  }
}

export const reaching = ({ host, port = 443 }: { host: string; port?: number }, what: string): Concern =>
  routine(`It reaches ${host}${port === 443 ? "" : `:${port}`}, ${what}.`);

const changes = (path: string, { places }: Terrain) => routine(`It changes ${shown(displayPath(path, places))}.`);

function lineSubjects(
  { command, cwd, unsandboxed }: Effect & { kind: "run" },
  circumstances: Circumstances,
): Subject[] {
  const { terrain, sandboxed } = circumstances;
  const parts = partsOf(command, cwd, terrain);
  const leaves = sandboxed && (unsandboxed || parts.some((part) => part.outside));
  const line: Line = { command, cwd, unsandboxed, parts, leaves };
  if (leaves) for (const part of parts) if (isPlanted(part, terrain)) part.familiar = part.readOnly = false;
  const usesGit = parts.some((part) => part.repository);
  return [
    { kind: "line", line },
    ...parts.flatMap((part) => [
      commandSubject(part, line, circumstances),
      ...part.paths
        .concat(leaves || !sandboxed ? { path: part.call.cwd, use: "enter" } : [])
        .flatMap((named) => pathSubjects(named, part, line, usesGit, circumstances)),
    ]),
  ];
}

/** Whether a folder on PATH that the agent can write, such as `.venv/bin`, has a program of that name. */
function isPlanted({ call, repository }: Part, { env, commandPath = env.PATH, boundary, places }: Terrain): boolean {
  const names = repository || call.name === "gh" ? [call.name, "git", "ssh"] : [call.name];
  const folders = (commandPath ?? "").split(":").map((folder) => linkFree(resolve(call.cwd, folder)));
  // From a worktree the project looks read-only, but its own agent can write there.
  const isOpen = (folder: string) =>
    boundary.accessTo(folder) === "write" || isWithin(folder, places.origin ?? places.workspace);
  return folders.some((folder) => isOpen(folder) && names.some((name) => name && existsSync(join(folder, name))));
}

const RECONFIGURES =
  /^(?!.*--(help|show)\b)(trust|plugins? (enable|add)|(skills?|mcp) add|config set|agents (approve|import|new|revert))\b/;

function commandSubject(part: Part, line: Line, { manual, sandboxed }: Circumstances): Subject {
  const { outside, readOnly, familiar, call } = part;
  const subject = { kind: "command", part, line } as const;
  // In the sandbox these fail, as the snaffle home is hidden.
  if ((line.leaves || !sandboxed) && call.name === "snaffle" && RECONFIGURES.test(call.args.join(" ")))
    return { ...subject, concern: { level: "extend", reason: "It changes what snaffle trusts, loads or allows." } };
  if (part.concern) {
    const unusual = line.leaves && !familiar && part.concern.level === "routine";
    const concern = unusual ? grave(part.concern.reason) : part.concern;
    return { ...subject, concern, family: outside && readOnly ? "remote-reads" : undefined };
  }
  const name = shown((call.runner ?? call.words)[0] ?? "it");
  if (line.leaves && (!readOnly || (line.unsandboxed && line.parts.every((each) => !each.outside)))) {
    const level = familiar && part.repository ? routine : grave;
    return { ...subject, rider: !line.unsandboxed, concern: level(`It would run ${name} outside the sandbox.`) };
  }
  if (readOnly || call.name === "") return subject;
  if (!sandboxed)
    return { ...subject, concern: routine(`There is no sandbox, and ${name} is not known to only read.`) };
  return manual ? { ...subject, concern: routine(`The mode is manual, and ${name} can change files.`) } : subject;
}

function pathSubjects(
  named: NamedPath,
  part: Part,
  line: Line,
  usesGit: boolean,
  circumstances: Circumstances,
): Subject[] {
  const { terrain, manual, sandboxed, followLinks } = circumstances;
  const confined = sandboxed && !line.leaves;
  const { use } = named;
  const kind = use === "write" ? "write" : "read";

  function concernAt(path: string): Concern | undefined {
    if (use === "write") {
      // The sandbox stops the other writes that the gate would ask about.
      const own = !confined || isSecretFile(path) ? writeConcern(path, terrain) : undefined;
      const temporary = isInAny(path, terrain.temporary) && !isInAny(path, terrain.roots);
      if (own || (line.leaves && temporary)) return own;
      if (line.leaves && usesGit)
        return grave(`It changes ${displayPath(path, terrain.places)} and runs git outside the sandbox.`);
      return (manual || !sandboxed) && part.call.redirects.includes(named) ? changes(path, terrain) : undefined;
    }
    // The sandbox shows a command its own processes only.
    if (confined && path.startsWith("/proc/")) return undefined;
    const reads = use !== "touch" || (part.readOnly && !part.outside);
    if (confined || !reads) return use === "show" ? secretConcern(path, terrain) : hiddenConcern(path, terrain);
    if (line.leaves && use !== "touch" && /[\0*?]/.test(path))
      return grave("Which files it reads outside the sandbox is only known once it runs.");
    return use === "touch" && isSecretFile(path) ? undefined : readConcern(path, terrain);
  }

  const real = (followLinks || !confined) && isKnown(named.path) ? linkFree(named.path) : named.path;
  const concern = concernAt(real);
  const subject: Subject = {
    kind,
    path: real,
    line,
    concern: concern && { ...concern, reason: shown(concern.reason) },
  };
  return real === named.path ? [subject] : [subject, { kind, path: named.path, line }];
}
