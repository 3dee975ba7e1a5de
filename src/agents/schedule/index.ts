// Schedules and reminders in the daemon. Nothing more loads until there is one.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { once } from "../../base/once.ts";
import { createQueue } from "../../base/queue.ts";
import type { Residence, Resident } from "../../host/resident.ts";
import type { Outbox } from "../../protocol/groups/chat.ts";
import { SCHEDULE_METHODS } from "../../protocol/groups/schedules.ts";
import { lazyHandlers } from "../lazy.ts";
import { pacer } from "../pacer.ts";
import type { Agents, FolderAgent } from "../service.ts";
import type { Job, Page } from "./ledger.ts";
import { remindPlugin } from "./remind-tool.ts";
import type { Scheduler } from "./scheduler.ts";

const jobsOf = ({ id: agent, definition }: FolderAgent): Job[] =>
  (definition?.schedule ?? []).map(({ name, cron, timezone, message, deliver, catch_up }) => ({
    id: `${agent}/${name}`,
    kind: "schedule",
    name,
    to: { agent, thread: `schedule: ${name}` },
    message,
    timing: { cron, timezone },
    skipsLate: !catch_up,
    deliver,
  }));

/** An agent that is broken keeps its jobs, so that their runs fail where the owner hears of it. */
async function adopt(scheduler: Scheduler, agents: FolderAgent[]): Promise<void> {
  const [wanted, rest] = [new Set<Page>(), pacer()];
  for (const job of agents.flatMap(jobsOf)) {
    wanted.add(scheduler.put(job));
    await rest();
  }
  const broken = new Set(agents.flatMap(({ id, definition }) => (definition ? [] : id)));
  for (const page of scheduler.pages.values()) {
    const { kind, to } = page.job;
    if (kind === "schedule" && page.goneAt === null && !wanted.has(page) && !("agent" in to && broken.has(to.agent)))
      scheduler.remove(page);
  }
}

export function scheduleResident(
  residence: Residence,
  agents: Agents,
  outbox: Outbox,
): Resident & { scheduler(): Promise<Scheduler> } {
  const path = join(residence.home, "schedules.jsonl");
  let opened: Scheduler | undefined;
  let stopped = false;
  const inLine = createQueue();
  const complain = (error: unknown) => residence.log("error", `The schedules could not be read: ${messageOf(error)}`);

  const scheduler = once(async () => {
    opened = (await import("./scheduler.ts")).openScheduler(path, residence, agents, outbox);
    // A schedule that was taken out while the daemon was down must not catch up.
    await agents.list().then(adopt.bind(null, opened)).catch(complain);
    if (!stopped) opened.start();
    return opened;
  });

  /** The scheduler, with the agents' schedules as they are on disk now. */
  async function current(): Promise<Scheduler> {
    const ready = await scheduler();
    await inLine(async () => adopt(ready, await agents.list()));
    return ready;
  }

  async function refresh(): Promise<void> {
    try {
      if (opened) await current();
      else if (existsSync(path) || (await agents.list()).some((agent) => jobsOf(agent).length > 0)) await scheduler();
    } catch (error) {
      complain(error);
    }
  }

  const methods = async () => (await import("./methods.ts")).scheduleMethods(await current(), agents);

  return {
    scheduler,
    methods: () => lazyHandlers(SCHEDULE_METHODS, methods),
    plugins: [
      remindPlugin(async (args, session) =>
        (await import("./reminders.ts")).remind(args, session, { scheduler: await scheduler(), agents, outbox }),
      ),
    ],
    start() {
      agents.onChange(refresh);
      setImmediate(refresh);
    },
    stop() {
      stopped = true;
      opened?.stop();
    },
  };
}
