// A session's managed processes, and what the model has yet to hear of them.
import { formatMs } from "../../../base/duration.ts";
import { messageOf, UserError } from "../../../base/errors.ts";
import { oneLine, tail } from "../../../base/text.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import type { RunResult } from "../../../plugin/services.ts";
import { isInner } from "../../../plugin/tool.ts";
import { textPart } from "../../../protocol/parts.ts";
import type { Job } from "../job.ts";

export const MOST_RUNNING = 16;
const MOST_KEPT = 48;
/** What is added to another call's result, for all processes together. */
const NEWS_LENGTH = 1200;

export interface Managed {
  id: string;
  job: Job;
  result?: RunResult;
  /** Resolves once `result` is there. */
  ended: Promise<void>;
  /** The model knows that it has ended. */
  mourned?: boolean;
}

interface Known {
  readonly current: { started: number };
  record(data: { id: string; command?: string }): void;
}

export function stateOf({ job, result }: Managed): string {
  if (!result) return `running for ${formatMs(Date.now() - job.startedAt)}`;
  return result.exitCode === null ? "stopped" : `exited with code ${result.exitCode}`;
}

/** The end of what it has printed since the model last heard of it, and how it ended. */
export function takeNews(entry: Managed, limit: number): string[] {
  const { text, whole } = entry.job.unread();
  entry.job.markGiven();
  const kept = tail(text.trimEnd(), limit);
  const isCut = !whole || kept.length < text.trimEnd().length;
  const notes = entry.result && !entry.mourned ? entry.result.notes.map((note) => `[${note}]`) : [];
  entry.mourned = entry.result !== undefined;
  const lines = isCut ? ["[Earlier output is in its logs.]", kept.slice(kept.indexOf("\n") + 1)] : [kept];
  return [...lines, ...notes].filter(Boolean);
}

export type Table = ReturnType<typeof createTable>;

export function createTable(api: PluginApi, known: Known) {
  const entries = new Map<string, Managed>();
  const all = () => [...entries.values()];
  const running = () => all().filter(({ result }) => !result);
  const terms = () => JSON.stringify([api.settings.sandbox, api.settings.permissions.add_dirs]);
  let started = 0;
  let startedUnder = terms();
  let closing = false;

  async function stop(...some: Managed[]): Promise<void> {
    await Promise.all(some.map(({ job, ended }) => (job.stop(), ended)));
  }

  function adopt(job: Job): Managed {
    // The log's count goes back with a rewind, and this one with a restart.
    started = Math.max(started, known.current.started) + 1;
    const id = `p${started}`;
    const letSleep = api.keepAwake();
    const ended = job.ended
      .catch((error: unknown) => ({ exitCode: 126, notes: [messageOf(error)] }))
      .then((result) => {
        entry.result = result;
        if (!closing) known.record({ id });
      })
      .catch(() => {})
      .finally(letSleep);
    const entry: Managed = { id, job, ended };
    const oldest = entries.size >= MOST_KEPT ? all().find(({ result }) => result) : undefined;
    if (oldest && entries.delete(oldest.id)) oldest.job.removeLog();
    entries.set(id, entry);
    job.detach();
    known.record({ id, command: oneLine(job.request.command, 80) });
    return entry;
  }

  api.on("aroundTool", async ({ id }, next) => {
    const result = await next();
    if (isInner(id)) return result;
    const fresh = all().filter(({ job, result, mourned }) => !mourned && (result || job.unread().text.trim()));
    if (fresh.length === 0) return result;
    const news = fresh
      .flatMap((entry) => [
        `[Process ${entry.id} (${oneLine(entry.job.request.command, 40)}) ${entry.result ? stateOf(entry) : "printed"}]`,
        ...takeNews(entry, Math.floor(NEWS_LENGTH / fresh.length)),
      ])
      .join("\n");
    const { content } = result;
    return {
      ...result,
      content: typeof content === "string" ? `${content}\n\n${news}`.trimStart() : [...content, textPart(news)],
    };
  });

  api.on("onSettings", async () => {
    // Nothing keeps rights that the user has taken away.
    if (terms() !== startedUnder) await stop(...running());
    startedUnder = terms();
  });

  api.on("onClose", async () => {
    closing = true;
    await stop(...running());
    for (const { job } of all()) job.removeLog();
  });

  return {
    all,
    running,
    adopt,
    stop,
    has: (id: string) => entries.has(id),
    hasRoom: () => running().length < MOST_RUNNING,

    /** With no id, the only one that is running, or the only one there is. */
    find(id?: string): Managed {
      const only = [running(), all()].find((some) => some.length === 1)?.[0];
      const entry = id ? entries.get(id.replace(/^(?=\d)/, "p")) : only;
      if (entry) return entry;
      const choice =
        entries.size > 0 ? `Give one of these ids: ${[...entries.keys()].join(", ")}.` : "No process has been started.";
      throw new UserError(id ? `There is no process ${oneLine(id, 40)}. ${choice}` : choice);
    },

    rows: () =>
      Promise.all(
        all().map(async (entry) => [
          entry.id,
          stateOf(entry),
          (await entry.job.ports()).join(", "),
          oneLine(entry.job.request.command, 80),
        ]),
      ),
  };
}
