// Everything that the tables know of each command in a line.
import type { Concern, Finding } from "../concern.ts";
import type { Terrain } from "../paths.ts";
import { hasFlag, type Invocation, isKnown, type NamedPath, setOf } from "../shell/invocation.ts";
import { invocationsIn } from "../shell/walk.ts";
import { dangerOf, downloadsOf } from "./dangers.ts";
import { CHANGES, COPIES, fileDangerOf, namedPaths } from "./files.ts";
import { gitFinding, type GitState } from "./git.ts";
import { isInterpreter } from "./interpreters.ts";
import { onlyReads } from "./readers.ts";
import { remoteFinding } from "./remote.ts";

export interface Part extends Finding {
  call: Invocation;
  paths: NamedPath[];
  canonical: string[];
}

/** Programs whose next word says what they do. */
const HAS_SUBCOMMANDS =
  setOf(`npm pnpm yarn bun npx bunx deno cargo go uv uvx pip pip3 poetry bundle make just mise dotnet
  mvn mvnw gradle gradlew swift mix composer terraform helm bash sh`);
const SYSTEM_PROGRAM = /^(\/usr)?(\/local|\/opt\/homebrew)?\/s?bin\/[^/]+$|^[^/]*$/;

export function partsOf(line: string, cwd: string, terrain: Terrain): Part[] {
  const git: GitState = {};
  const downloaded = new Set<string>();
  return invocationsIn(line, cwd, terrain.places, terrain.env).map((call) => {
    const paths = namedPaths(call);
    const finding = call.name === "git" ? gitFinding(call, git) : (remoteFinding(call) ?? localFinding(call));
    const concerns = [fileDangerOf(call, paths, terrain), dangerOf(call, downloaded), finding.concern];
    for (const path of downloadsOf(call, paths)) downloaded.add(path);
    // `./ls`, or `ls` after a change to PATH, may be any program.
    const genuine = SYSTEM_PROGRAM.test(call.words[0] ?? "") && !call.altered && !call.runner;
    return Object.assign(finding, {
      call,
      paths,
      canonical: finding.canonical ?? [call.name, ...call.args],
      concern: concerns.find(isHardline) ?? concerns.find(Boolean),
      readOnly: genuine && finding.readOnly,
      familiar: genuine && finding.familiar,
    });
  });
}

const isHardline = (concern: Concern | undefined) => concern?.level === "hardline";

function localFinding(call: Invocation): Finding {
  const { name } = call;
  const readOnly =
    call.wraps && name !== "find" ? !(name === "time" && hasFlag(call.args, "-o", "--output")) : onlyReads(call);
  const familiar = readOnly || CHANGES.has(name) || (COPIES.has(name) && name !== "rsync");
  return { readOnly, familiar, stem: stemOf(call.runner ?? call.words) };
}

/** `npm run build`, `python -m pytest`, `node build.js`, `mkdir`. Code on the command line has no stem. */
function stemOf([program = "", first = "", second = ""]: string[]): number | undefined {
  const name = program.slice(program.lastIndexOf("/") + 1);
  if (!isKnown(program)) return undefined;
  if (!HAS_SUBCOMMANDS.has(name) && !isInterpreter(name)) return 1;
  if (/^(run|exec|x|dlx|-m|pip|tool)$/.test(first)) return /^\w/.test(second) ? 3 : undefined;
  return /^[\w.]/.test(first) ? 2 : undefined;
}
