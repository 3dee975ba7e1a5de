// What the web UI shows of sessions, whichever process has them.
import { existsSync, type FSWatcher, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { ifExists } from "../../base/errors.ts";
import { once } from "../../base/once.ts";
import { makePrivateFolder } from "../../config/places.ts";
import type { Residence, Resident } from "../../host/resident.ts";
import { ProtocolError } from "../../protocol/errors.ts";
import type { ListedSession, Waiting } from "../../protocol/groups/home.ts";
import type { Params, SessionSummary } from "../../protocol/methods.ts";
import { listSessions, logPath, readHeader } from "../../session/shelf.ts";
import { openQuestions, readStretch } from "./stretch.ts";

const NEWS_EVERY_MS = 400;
const MOST_PROJECTS = 12;
const LATEST_FOR_PROJECTS = 300;
const LATEST_FOR_QUESTIONS = 30;

/** Watching the folder also hears of sessions in a terminal, and costs a run nothing while no page is open. */
function announceChanges({ home, host }: Residence): FSWatcher {
  const folder = dirname(logPath(home, ""));
  const changed = new Set<string>();
  function announce(): void {
    host.announce({ topic: "sessions", data: [...changed] });
    changed.clear();
  }
  makePrivateFolder(folder);
  return watch(folder, { persistent: false }, (_, name) => {
    if (!name?.endsWith(".jsonl")) return;
    if (changed.size === 0) setTimeout(announce, NEWS_EVERY_MS).unref();
    changed.add(basename(name, ".jsonl"));
  });
}

function first(limit: number, found: Iterable<SessionSummary>, inTitle = ""): SessionSummary[] {
  const kept = [];
  for (const each of found)
    if (!each.parent && each.title.toLowerCase().includes(inTitle) && kept.push(each) >= limit) break;
  return kept;
}

export function homeResident(residence: Residence): Resident {
  const { home, host } = residence;
  let watcher: FSWatcher | undefined;
  let watching = 0;

  /** A session in which nobody has spoken is in no listing. */
  function summaryOf(id: string, workspace?: string): SessionSummary {
    const [listed] = listSessions(home, undefined, (each) => each === id);
    const [path, now] = [logPath(home, id), Date.now()];
    if (listed) return listed;
    workspace ??= /^[\w-]+$/.test(id) && existsSync(path) ? readHeader(home, id).workspace : undefined;
    if (workspace) return { id, title: "", workspace, path, createdAt: now, updatedAt: now };
    throw new ProtocolError("noSuchSession", `There is no session ${id}.`);
  }

  async function sessions({ query, workspace, limit }: Params<"home.sessions">): Promise<ListedSession[]> {
    const words = query?.trim().toLowerCase() ?? "";
    const named = first(limit, listSessions(home, workspace), words);
    const said = words
      ? first(limit, (await import("../../session/search.ts")).searchSessions(home, words, workspace))
      : [];
    const working = new Set((await host.pool.all()).flatMap(({ status }) => (status().running ? status().id : [])));
    return [...new Map([...said, ...named].map((each) => [each.id, each])).values()]
      .sort((a, b) => b.updatedAt - a.updatedAt)
      .slice(0, limit)
      .map((each) => ({ ...each, running: working.has(each.id) }));
  }

  function projects(): string[] {
    const folders = first(LATEST_FOR_PROJECTS, listSessions(home)).map(({ workspace }) => workspace);
    return [...new Set(folders)].filter(existsSync).slice(0, MOST_PROJECTS);
  }

  async function inbox(): Promise<Waiting[]> {
    const agents = await host.pool.all();
    const here = agents.flatMap(({ engine: { session }, services }) =>
      [...session.standing.questions].map(([id, question]) => {
        const { title, workspace } = summaryOf(session.id, services.places.workspace);
        return { session: session.id, title, workspace, id, question, held: true };
      }),
    );
    const held = new Set(agents.map(({ engine }) => engine.session.id));
    const others = first(
      LATEST_FOR_QUESTIONS,
      listSessions(home, undefined, (id) => !held.has(id)),
    );
    const elsewhere = others.flatMap(({ id: session, title, workspace, path }) =>
      (ifExists(() => openQuestions(path)) ?? []).map(({ id, question }) => ({
        session,
        title,
        workspace,
        id,
        question,
        held: false,
      })),
    );
    // A choice in a session in which nobody has spoken is a wizard's, and the user is looking at it.
    return [...here.filter(({ title, question }) => title || question.kind === "approval"), ...elsewhere];
  }

  async function read({ session, ...range }: Params<"log.read">) {
    // One that has no log yet is known only to the pool, and taking it up sets nothing going.
    const held = existsSync(logPath(home, session))
      ? (await host.pool.all()).find(({ engine }) => engine.session.id === session)
      : await host.pool.find(session).catch(() => undefined);
    const summary = summaryOf(session, held?.services.places.workspace);
    const stretch = existsSync(summary.path) ? readStretch(summary.path, range) : { events: [], start: 0 };
    return { summary, held: held !== undefined, ...stretch };
  }

  async function rate({ session, turn, rating, note }: Params<"session.rate">): Promise<null> {
    const log = (await host.pool.find(session)).engine.session;
    const [rated] = log.events(turn - 1);
    if (rated?.type !== "turn.ended") throw new ProtocolError("invalidParams", `Event ${turn} is not a turn's end.`);
    log.append({ type: "turn.rated", turn, rating, note });
    return null;
  }

  return {
    methods(client) {
      const follow = once(() => {
        watcher ??= announceChanges(residence);
        watching++;
        client.onClose(() => {
          if (--watching === 0) watcher = void watcher?.close();
        });
      });
      return {
        "home.sessions": (params) => (follow(), sessions(params)),
        "home.projects": projects,
        "home.inbox": inbox,
        "log.read": read,
        "session.rate": rate,
      };
    },
  };
}
