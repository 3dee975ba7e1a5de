// What the daemon must know after a crash, as a log of its own: how each session was opened.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../base/json.ts";
import type { Keeper } from "../../host/pool.ts";
import type { Env } from "../../plugin/services.ts";
import type { Params } from "../../protocol/methods.ts";
import { openJournal } from "../../session/journal.ts";
import { logPath } from "../../session/shelf.ts";

type OpenParams = Params<"session.open">;

type Entry =
  /** `inherited` names the variables whose values were the daemon's own. `needsClient`: its client sent an API key. */
  | { type: "awake"; id: string; params: OpenParams; inherited: string[]; needsClient?: boolean }
  | { type: "asleep" | "forgotten"; id: string };

/** Beyond these, the one that has slept longest is forgotten. A client can still resume it from its log. */
const MOST_SESSIONS = 2000;
/** Its log has its profile. A mode or a rule would be lost, and leave the session less guarded. */
const hasOwnFlags = ({ settings = {} }: OpenParams) => Object.keys(settings).some((key) => key !== "profile");

/** Values under such names, and URLs with a password, stay in memory. After a crash, their client has to send them again. */
const SECRET_NAME = /key|token|secret|passw|credential|auth(?!or_)|cookie|headers/i;
function withoutSecrets(name: string, value: unknown): unknown {
  // These are texts of JSON, so the same names count inside them.
  if (name === "mcp_config" && Array.isArray(value))
    return value.flatMap((text) => JSON.stringify(parseJson(text), withoutSecrets) ?? []);
  const secret = SECRET_NAME.test(name) || (typeof value === "string" && /:\/\/[^/\s]*:[^/\s]*@/.test(value));
  return secret ? undefined : value;
}

const API_KEY_NAME = /(api_key|auth_token)$/i;
const holdsApiKey = (values: unknown): boolean =>
  Object.entries(typeof values === "object" ? (values ?? {}) : {}).some(
    ([name, value]) => (API_KEY_NAME.test(name) && Boolean(value)) || holdsApiKey(value),
  );

interface DaemonState extends Omit<Keeper, "idleMs"> {
  /** The sessions that were in memory when the last daemon died. */
  wereAwake: string[];
}

export function openState(home: string, env: Env): DaemonState {
  const sessions = new Map<string, Extract<Entry, { type: "awake" }>>();
  const awake = new Set<string>();
  const forgettable = new Set<string>();

  function fold(entry: Entry): void {
    if (entry.type !== "asleep") for (const known of [sessions, forgettable]) known.delete(entry.id);
    if (entry.type !== "awake") return void awake.delete(entry.id);
    sessions.set(entry.id, entry);
    awake.add(entry.id);
    if (!hasOwnFlags(entry.params)) forgettable.add(entry.id);
    for (const id of forgettable) {
      if (forgettable.size <= MOST_SESSIONS) break;
      if (!awake.has(id)) fold({ type: "forgotten", id });
    }
  }

  function* snapshot(): Generator<Entry> {
    for (const [id, entry] of sessions) yield* awake.has(id) ? [entry] : [entry, { type: "asleep", id } as const];
  }

  const path = join(home, "daemon.jsonl");
  // A session that cannot be noted can still be read, and must still leave memory.
  const { note } = openJournal({ path, version: 1, fold, snapshot, replacer: withoutSecrets });
  for (const id of sessions.keys())
    if (!existsSync(logPath(home, id)) && !awake.has(id)) fold({ type: "forgotten", id });
  // Without its key, a session would fail, or go on with another's. It waits for its client to open it again.
  const keyless = new Set([...sessions.values()].filter(({ needsClient }) => needsClient));
  for (const { id } of keyless) awake.delete(id);

  return {
    wereAwake: [...awake],
    awake(id, { resume: _resume, fork: _fork, ...params }) {
      const given = Object.entries(params.env ?? {});
      const inherited = given.flatMap(([name, value]) => (env[name] === value ? [name] : []));
      const own = params.env && Object.fromEntries(given.filter(([name, value]) => env[name] !== value));
      note({
        type: "awake",
        id,
        params: { ...params, env: own },
        inherited,
        needsClient: holdsApiKey([own, params.settings]),
      });
    },
    asleep: (id) => note({ type: "asleep", id }),
    forget: (id) => note({ type: "forgotten", id }),
    recall(id) {
      const entry = sessions.get(id);
      if (entry && keyless.has(entry)) return undefined;
      if (!entry?.params.env) return entry?.params;
      const inherited = entry.inherited.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]]));
      return { ...entry.params, env: { ...Object.fromEntries(inherited), ...entry.params.env } };
    },
    // Even of one that cannot be recalled.
    settingsOf: (id) => sessions.get(id)?.params.settings,
  };
}
