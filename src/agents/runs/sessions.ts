// From a conversation to its session.
import { existsSync } from "node:fs";
import { placesFor } from "../../config/places.ts";
import type { Agent } from "../../host/agent.ts";
import type { Residence } from "../../host/resident.ts";
import { findSession, logPath, newSessionId, readHeader } from "../../session/shelf.ts";
import type { Conversation, Definition } from "../service.ts";
import type { Chapter, Ledger } from "./ledger.ts";

export type Sessions = ReturnType<typeof createSessions>;

/** `definitionOf` throws where the agent cannot run. */
export function createSessions(
  { home, env, host: { pool }, workspace: usual }: Residence,
  ledger: Ledger,
  definitionOf: (agent: string) => Promise<Definition>,
) {
  /** A session keeps its workspace and what it was opened with, so a change to those starts the conversation afresh. */
  async function idFor(to: Conversation, fresh = false): Promise<string> {
    if ("session" in to) return to.session;
    const wanted =
      "agent" in to ? (await definitionOf(to.agent)).workspace : to.workspace && placesFor(to.workspace, env).workspace;
    const termsOf = (each: Conversation) => ("key" in each ? `${each.profile} ${each.permission}` : "");
    const fits = (chapter: Chapter) =>
      (wanted ?? chapter.workspace) === chapter.workspace && termsOf(chapter.to) === termsOf(to);
    const latest = ledger.latest(to);
    if (latest && !fresh && fits(latest)) return latest.session;
    const workspace = wanted ?? usual;
    return ledger.begin({ session: newSessionId(workspace), to, workspace, at: Date.now() }).session;
  }

  async function open(id: string): Promise<Agent> {
    const chapter = ledger.chapters.get(id);
    if (!chapter)
      return pool.find(id).catch(() => {
        const resume = findSession(home, usual, id);
        return pool.open({ workspace: readHeader(home, resume).workspace, resume, exclusive: true });
      });
    const { profile, permission, attended = false } = "key" in chapter.to ? chapter.to : {};
    const settings = { ...(profile && { profile }), ...(permission && { permission }) };
    // It has no log before its first message, or once the user has removed that.
    const resume = existsSync(logPath(home, id)) ? id : undefined;
    return pool.open({ workspace: chapter.workspace, resume, exclusive: true, attended, settings }, id);
  }

  return { idFor, open, definitionOf };
}
