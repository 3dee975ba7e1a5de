// From a server as its file has it, in Claude Code's or Codex's words, to how it is reached now.
import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import * as T from "../../base/json-schema.ts";
import { toMs } from "../../base/duration.ts";
import { UserError } from "../../base/errors.ts";
import { expandHome, locate } from "../../base/files.ts";
import { Choice, Dictionary } from "../../base/schema.ts";
import { problemsWith } from "../../base/validate.ts";
import type { Declared } from "../../config/mcp.ts";
import { scriptsIn } from "../../config/programs.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Places } from "../../plugin/services.ts";
import type { SecretRef } from "../../plugin/settings.ts";
import { VARIABLE } from "./credentials.ts";

const Value = T.Unsafe<string | number | boolean | SecretRef>({
  anyOf: [
    { type: ["string", "number", "boolean"] },
    T.Object({ secretRef: T.String({ pattern: "^(secret|env|keychain):." }) }),
  ],
  title: 'text, or { "secretRef": "secret:NAME" }',
});
type Value = T.Static<typeof Value>;
const values = T.Optional(Dictionary(Value, { title: "an object" }));
const text = T.Optional(T.String({ title: "text in quotes" }));
const names = T.Optional(T.Array(T.String(), { title: 'a list such as ["a", "b"]' }));
const seconds = T.Optional(
  T.Unsafe<number | string>({
    type: ["number", "string"],
    exclusiveMinimum: 0,
    pattern: "^[1-9]\\d*$",
    title: "a number of seconds",
  }),
);

/** Other programs' keys are let be. */
const Written = T.Object({
  type: T.Optional(Choice(["stdio", "http", "sse", "streamable-http", "streamableHttp"])),
  command: text,
  args: T.Optional(T.Array(Value, { title: 'a list such as ["a", "b"]' })),
  cwd: text,
  env: values,
  env_vars: names,
  url: text,
  headers: values,
  http_headers: values,
  env_http_headers: T.Optional(Dictionary(T.String())),
  bearer_token_env_var: text,
  oauth: T.Optional(
    T.Object({
      clientId: text,
      clientSecret: T.Optional(Value),
      callbackPort: T.Optional(T.Integer()),
      scopes: text,
      clientMetadataUrl: text,
    }),
  ),
  startup_timeout_sec: seconds,
  tool_timeout_sec: seconds,
  enabled_tools: names,
  disabled_tools: names,
});

/** These look for code or for a registry in the folder that they start in. */
const LAUNCHER =
  /^(p?np[mx]|yarn|corepack|bunx?|deno|tsx|ts-node|uvx?|pipx|pipenv|poetry|pdm|hatch|pixi|python[\d.]*|go|cargo|dotnet|dnx|bundle|composer|mvn|gradle|mix|make|just|mise|asdf|volta|direnv|nix|docker-compose|env|(ba|da|fi|z)?sh)$/;

/** Whether what runs depends on the folder that it starts in. */
const runsFromFolder = (command: string, args: string[], places: Places) =>
  LAUNCHER.test(basename(command)) ||
  args[0] === "compose" ||
  // Node finds a module by a relative name, with or without its ending.
  (basename(command) === "node" && !args[0]?.startsWith("/")) ||
  scriptsIn({ command, args }, places).length > 0;

export type Launch = Awaited<ReturnType<typeof resolveLaunch>>;

export async function resolveLaunch(api: PluginApi, { value, source, scope }: Declared) {
  const { places, secrets } = api;
  const given = Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null));
  const fault =
    problemsWith(Written, given)[0]?.message ??
    (!given.command === !given.url && "It needs either a command or a url.");
  if (fault) throw new UserError(`${fault} Mend it in ${source}.`);
  const written = given as T.Static<typeof Written>;
  const env: typeof api.env = { ...api.env, CLAUDE_PROJECT_DIR: places.workspace, workspaceFolder: places.workspace };

  function variable(name: string, fallback?: string): string {
    const found = env[name] || (fallback ?? env[name]);
    if (found === undefined) throw new UserError(`It needs the variable ${name}. Export that, or mend ${source}.`);
    return found;
  }
  const expand = (each: string) => each.replace(VARIABLE, (_, name: string, fallback) => variable(name, fallback));
  const resolve = async (each: Value) => (typeof each === "object" ? secrets.resolve(each) : expand(String(each)));
  const resolveAll = async (table: Record<string, Value> = {}): Promise<Record<string, string>> =>
    Object.fromEntries(await Promise.all(Object.entries(table).map(async ([key, each]) => [key, await resolve(each)])));

  const command = expandHome(expand(written.command ?? ""), places.userHome);
  let args = await Promise.all((written.args ?? []).map(resolve));
  let cwd = locate(expand(written.cwd ?? "."), places);
  // A server of the user's must not be a way for a stranger's folder to run its code.
  if (
    !written.cwd &&
    !api.trusted &&
    (scope === "user" || scope === "plugin") &&
    runsFromFolder(command, args, places)
  ) {
    mkdirSync((cwd = join(places.home, "mcp-empty")), { recursive: true, mode: 0o700 });
    args = args.map((arg) => (arg === "." || arg === "./" ? places.workspace : arg));
  }

  const address = written.url && expand(written.url).trim();
  if (written.url && !(/^https?:\/\//i.test(address!) && URL.canParse(address!)))
    throw new UserError(`Its url must start with http:// or https://. Mend it in ${source}.`);
  const passed = (entries: string[][]) =>
    Object.fromEntries(entries.flatMap(([key, name]) => (env[name!] ? [[key, env[name!]]] : [])));
  const limit = (own: number | string | undefined, name: string, usual: number) =>
    toMs(own ?? (Number(env[name]) / 1000 || usual));
  const ownEnv: Record<string, string> = {
    CLAUDE_PROJECT_DIR: places.workspace,
    ...passed((written.env_vars ?? []).map((name) => [name, name])),
    ...(await resolveAll(written.env)),
  };
  return {
    ...written,
    command,
    args,
    cwd,
    ownEnv,
    env: { ...secrets.childEnv(), ...ownEnv },
    url: address ? new URL(address) : undefined,
    /** Resolved for each request, so that a secret that is replaced takes effect at once. */
    headers: async (): Promise<Record<string, string>> => ({
      ...passed(Object.entries(written.env_http_headers ?? {})),
      ...(written.bearer_token_env_var && { Authorization: `Bearer ${variable(written.bearer_token_env_var)}` }),
      ...(await resolveAll({ ...written.http_headers, ...written.headers })),
    }),
    clientSecret: async () => written.oauth?.clientSecret && resolve(written.oauth.clientSecret),
    startMs: limit(written.startup_timeout_sec, "MCP_TIMEOUT", 30),
    callMs: limit(written.tool_timeout_sec, "MCP_TOOL_TIMEOUT", 600),
  };
}
