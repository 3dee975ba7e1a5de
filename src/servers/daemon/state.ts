// What the daemon must know after a crash, as a log of its own: how each session was opened, and which chat has which.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import { parseJson } from "../../base/json.ts";
import type { Keeper } from "../../host/pool.ts";
import type { Env } from "../../plugin/services.ts";
import type { Params } from "../../protocol/methods.ts";
import { logPath } from "../../session/shelf.ts";
import { fileStore, readLines } from "../../session/store.ts";
import type { Chats } from "../message.ts";

type OpenParams = Params<"session.open">;

const VERSION = 1;

type Entry =
  | { type: "version"; version: number }
  /** `inherited` names the variables whose values were the daemon's own. `needsClient`: its client sent an API key. */
  | { type: "awake"; id: string; params: OpenParams; inherited: string[]; needsClient?: boolean }
  | { type: "asleep" | "forgotten"; id: string }
  | { type: "chat"; chat: string; id: string };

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

export interface DaemonState extends Omit<Keeper, "idleMs">, Chats {
  /** The sessions that were in memory when the last daemon died. */
  wereAwake: string[];
  /** What a session last ran with, even one that cannot be recalled. */
  settingsOf(id: string): OpenParams["settings"];
}

export function openState(home: string, env: Env): DaemonState {
  const path = join(home, "daemon.jsonl");
  const sessions = new Map<string, Extract<Entry, { type: "awake" }>>();
  const awake = new Set<string>();
  const chats = new Map<string, string>();

  function fold(entry: Entry): unknown {
    switch (entry.type) {
      case "version":
        if (entry.version > VERSION)
          throw new UserError(`${path} was written by a newer snaffle. Update snaffle to start its daemon.`);
        return;
      case "awake":
        return [sessions.set(entry.id, entry), awake.add(entry.id)];
      case "asleep":
        return awake.delete(entry.id);
      case "forgotten":
        return [sessions.delete(entry.id), awake.delete(entry.id)];
      case "chat":
        return chats.set(entry.chat, entry.id);
    }
  }

  for (const line of readLines(path)) fold((parseJson(line) ?? {}) as Entry);
  for (const id of sessions.keys()) if (!existsSync(logPath(home, id)) && !awake.has(id)) sessions.delete(id);
  // Without its key, a session would fail, or go on with another's. It waits for its client to open it again.
  const keyless = new Set([...sessions.values()].filter(({ needsClient }) => needsClient));
  for (const { id } of keyless) awake.delete(id);
  // Each start writes the log anew, so it grows with the sessions and not with their use.
  const current: Entry[] = [
    { type: "version", version: VERSION },
    ...[...sessions.values()].flatMap((entry): Entry[] =>
      awake.has(entry.id) ? [entry] : [entry, { type: "asleep", id: entry.id }],
    ),
    ...[...chats].map(([chat, id]): Entry => ({ type: "chat", chat, id })),
  ];
  writeAtomically(path, current.map((entry) => `${JSON.stringify(entry)}\n`).join(""), 0o600);

  const store = fileStore(path);
  function record(entry: Entry): void {
    store.append(JSON.stringify(entry, withoutSecrets));
    fold(entry);
  }

  return {
    wereAwake: [...awake],
    awake(id, { resume: _resume, fork: _fork, ...params }) {
      const given = Object.entries(params.env ?? {});
      const inherited = given.flatMap(([name, value]) => (env[name] === value ? [name] : []));
      const own = params.env && Object.fromEntries(given.filter(([name, value]) => env[name] !== value));
      record({
        type: "awake",
        id,
        params: { ...params, env: own },
        inherited,
        needsClient: holdsApiKey([own, params.settings]),
      });
    },
    asleep: (id) => record({ type: "asleep", id }),
    forget: (id) => record({ type: "forgotten", id }),
    recall(id) {
      const entry = sessions.get(id);
      if (entry && keyless.has(entry)) return undefined;
      if (!entry?.params.env) return entry?.params;
      const inherited = entry.inherited.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]]));
      return { ...entry.params, env: { ...Object.fromEntries(inherited), ...entry.params.env } };
    },
    settingsOf: (id) => sessions.get(id)?.params.settings,
    sessionOf: (chat) => chats.get(chat),
    assign: (chat, id) => record({ type: "chat", chat, id }),
  };
}
