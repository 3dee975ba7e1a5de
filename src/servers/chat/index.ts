// Chat, as the daemon sees it. Nothing more loads until the settings speak of chat.
import { watch } from "node:fs";
import { join } from "node:path";
import type { Agents } from "../../agents/service.ts";
import { attempt } from "../../base/attempt.ts";
import { messageOf } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import type { Residence, Resident } from "../../host/resident.ts";
import type { Outbox } from "../../protocol/groups/chat.ts";
import type { Chat } from "./chat.ts";

export function chatResident(residence: Residence, agents: Agents): Resident & { outbox: Outbox } {
  const { home, log } = residence;
  let loading: Promise<Chat> | undefined;
  let chat: Chat | undefined;
  let watcher: { close(): void } | undefined;

  const load = () =>
    (loading ??= import("./chat.ts").then(async ({ openChat }) => (chat = await openChat(residence, agents))));
  const report = (error: unknown) => log("error", `Chat: ${messageOf(error)}`);
  const runIn = (session: string) => agents.runs.open().find((run) => run.session === session);
  const isWanted = () => /^\s*\[?\s*["']?chat\b/m.test(attempt(() => readText(join(home, "config.toml"))) ?? "");

  return {
    async start() {
      watcher = attempt(() =>
        watch(home, { persistent: false }, (_, name) => {
          if (name === "config.toml" && (loading || isWanted()))
            load()
              .then((open) => open.refresh())
              .catch(report);
        }),
      );
      if (isWanted()) await load().catch(report);
    },
    stop() {
      watcher?.close();
      chat?.stop();
    },
    methods: () => ({
      "chat.status": async ({ reconnect }) => (loading || isWanted() ? (await load()).status(reconnect) : []),
      "chat.pair": async ({ platform }) => (await load()).pair(platform),
    }),
    plugins: [
      {
        name: "chat",
        setup({ session, on, tell }) {
          session.listen(({ event }) => event?.type === "question.asked" && chat?.forwardQuestions());
          on("onInput", async () => {
            const run = runIn(session.id);
            if (!run?.id.startsWith("chat:")) return;
            const open = await load();
            await open.checkSender(run);
            for (const text of open.reportsFor(run)) tell(text);
          });
        },
      },
    ],
    outbox: {
      deliver: (id, address, text) =>
        load().then(
          (open) => open.deliver(id, address, text),
          (error: unknown) => ({ sent: false, reason: messageOf(error) }),
        ),
      hasOwner: () => chat?.hasOwner() ?? isWanted(),
      addressOf: (session) => runIn(session)?.deliver,
    },
  };
}
