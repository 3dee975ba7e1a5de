// From the texts of AGENT.md and mcp.json to a definition, or to its faults.
import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { toMs } from "../../base/duration.ts";
import { messageOf } from "../../base/errors.ts";
import { locate, realPath } from "../../base/files.ts";
import { lineOf as lineInJson, parseJsonc } from "../../base/jsonc.ts";
import { once } from "../../base/once.ts";
import { problemsWith } from "../../base/validate.ts";
import { AGENT_FILE } from "../../config/agents.ts";
import { serversIn } from "../../config/declarations.ts";
import { isTable, type Table } from "../../config/layers.ts";
import type { Places } from "../../plugin/services.ts";
import type { AgentFault } from "../../protocol/groups/agents.ts";
import type { Site } from "../folders.ts";
import { scheduleProblem } from "../schedule/times.ts";
import type { Definition, Rights, Schedule } from "../service.ts";
import { extensionAt, scriptsDigest } from "./code.ts";
import type { Texts } from "./files.ts";
import { inLongForm, Keys, Server } from "./schema.ts";
import { LineError, linesIn, readSource, type Source } from "./source.ts";

const DEFAULT_TIMEOUT = "1h";

export interface Parsed {
  source?: Source;
  definition?: Definition;
  faults: AgentFault[];
}

type Complain = (path: (string | number)[], message: string) => void;

export const faultText = ({ file, line, message }: AgentFault): string => `${file}:${line}: ${message}`;

/** A global agent works beside its definition and not on top of it, so that its commands cannot change that. */
export const defaultWorkspace = ({ folder, project }: Site): string => project ?? realPath(join(folder, "workspace"));

function schedulesOf({ schedule = [] }: Keys, complain: Complain): Schedule[] {
  const entries = schedule.map((each) => ({ name: each.cron, catch_up: true, ...each }));
  entries.forEach((each, index) => {
    const problem = scheduleProblem(each);
    if (problem) complain(["schedule", index, problem.includes("time zone") ? "timezone" : "cron"], problem);
    if (entries.findIndex(({ name }) => name === each.name) < index)
      complain(["schedule", index], `Two schedules are called "${each.name}". Give each its own name.`);
  });
  return entries;
}

function serverProblem(name: string, server: unknown): string | undefined {
  if (!/^[\w-]+$/.test(name)) return `The server name "${name}" may hold only letters, digits, _ and -.`;
  const [problem] = problemsWith(Server, server);
  if (problem) return `The server ${name}: ${problem.message}`;
  if (!(server as Table).command && !(server as Table).url) return `The server ${name} needs a command or a url.`;
}

function serversInFile(file: string, text: string | undefined, faults: AgentFault[]): Table {
  if (!text?.trim()) return {};
  try {
    const content = parseJsonc(text, file) ?? {};
    if (!isTable(content)) throw new Error("This must be a JSON object, in { and }.");
    const servers = serversIn(content, file);
    for (const [name, server] of servers) {
      const message = serverProblem(name, server);
      if (message)
        faults.push({ file, line: lineInJson(text, "mcpServers" in content ? ["mcpServers", name] : [name]), message });
    }
    return Object.fromEntries(servers);
  } catch (error) {
    const [, line = 1, message] = /^:?(\d+)?[:\d]* ?([^]*)/.exec(messageOf(error).replace(file, ""))!;
    faults.push({ file, line: Number(line), message: message! });
    return {};
  }
}

function rightsOf(keys: Keys, inFile: Table, site: Site, places: Places, complain: Complain): Rights {
  const { folder } = site;
  const from = (base: string, path: string) => locate(path, { ...places, workspace: base });
  const workspace = keys.workspace ? from(folder, keys.workspace) : defaultWorkspace(site);
  if (keys.workspace && !attempt(() => statSync(workspace))?.isDirectory())
    complain(["workspace"], `The workspace ${workspace} is not a folder. Make it, or name another.`);

  /** Each item of a list of paths, as `use` takes it. */
  function paths<Value>(
    key: "instructions" | "skills" | "extensions" | "plugins",
    base: string,
    use: (path: string) => Value,
  ): Value[] {
    return (keys[key] ?? []).flatMap((written, index) => {
      try {
        const path = from(base, written);
        const stats = statSync(path, { throwIfNoEntry: false });
        if (stats && (key !== "instructions" || stats.isFile())) return use(path);
        const remedy = key === "plugins" ? " Install it with `snaffle plugins add`." : "";
        complain([key, index], `${key}: ${path} ${stats ? "is not a file" : "does not exist"}.${remedy}`);
      } catch (error) {
        complain([key, index], `${key}: ${messageOf(error)}`);
      }
      return [];
    });
  }

  for (const [name, server] of Object.entries(keys.mcp ?? {})) {
    const problem = Object.hasOwn(inFile, name)
      ? `The server ${name} is in mcp.json too.`
      : serverProblem(name, server);
    if (problem) complain(["mcp", name], problem);
  }
  const servers = Object.entries({ ...inFile, ...keys.mcp }).filter(([name, server]) => !serverProblem(name, server));
  const { model, permission, tools, verify, budget = {}, timeout = DEFAULT_TIMEOUT } = keys;
  return {
    workspace,
    model,
    permission,
    tools,
    verify,
    budget,
    timeout: toMs(timeout),
    instructions: paths("instructions", workspace, String),
    skills: paths("skills", folder, String),
    plugins: paths("plugins", join(places.home, "plugins"), String),
    extensions: paths("extensions", folder, extensionAt),
    mcp: (servers as [string, Table][]).map(([name, written]) => {
      const server = written.command ? { ...written, cwd: from(folder, String(written.cwd ?? ".")) } : written;
      return { name, server, digest: scriptsDigest(server, [realPath(folder), workspace]) };
    }),
    delegation: { enabled: true, ...keys.delegation },
    collaboration: { enabled: true, contacts: ["*"], acceptTasks: true, ...keys.collaboration },
    schedule: schedulesOf(keys, complain),
  };
}

/** `sound` is the same AGENT.md as it was read before without fault. Then only what it names is looked at again. */
export function parseAgent(site: Site, texts: Texts, places: Places, sound?: Source): Parsed {
  const file = join(site.folder, AGENT_FILE);
  const faults: AgentFault[] = [];
  let source: Source | undefined;
  try {
    const text = texts[AGENT_FILE] ?? "";
    const { role, keys: written } = (source = sound ?? readSource(text));
    const lines = once(() => linesIn(text));
    const complain: Complain = (path, message) => void faults.push({ file, line: lines()(path.map(String)), message });
    const keys = inLongForm(written) as Keys;
    for (const { path, message } of sound ? [] : problemsWith(Keys, keys)) complain(path, message);
    if (!role) complain([], "It needs a role. Write one below the front matter.");
    const inFile = serversInFile(join(site.folder, "mcp.json"), texts["mcp.json"], faults);
    if (faults.length > 0) return { source, faults };
    const { name = basename(site.folder), title, description, icon, thinking } = keys;
    const definition = {
      name,
      title,
      description,
      icon,
      thinking,
      role,
      ...rightsOf(keys, inFile, site, places, complain),
    };
    return faults.length > 0 ? { source, faults } : { source, definition, faults };
  } catch (error) {
    return { source, faults: [{ file, line: error instanceof LineError ? error.line : 1, message: messageOf(error) }] };
  }
}
