// A message's way: platform -> door (who may speak) -> inbox -> desk (a command or a run) -> outbox -> platform.
import type { Agents, Run } from "../../agents/service.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { fenced } from "../../base/text.ts";
import type { Residence } from "../../host/resident.ts";
import type { GatewayStatus, Platform } from "../../protocol/groups/chat.ts";
import { createDesk, WITHDRAWN } from "./desk.ts";
import { createDoor } from "./door.ts";
import { createGateways } from "./gateways.ts";
import { openInbox } from "./inbox.ts";
import { openOutbox } from "./outbox.ts";
import { createQuestions } from "./questions.ts";

export type Chat = Awaited<ReturnType<typeof openChat>>;

export async function openChat(residence: Residence, agents: Agents) {
  const report = (error: unknown) => residence.log("warn", `Chat: ${messageOf(error)}`);
  const inbox = openInbox(residence.home);
  const gateways = createGateways(residence, (platform) => ({
    marks: () => inbox.marks(platform),
    async receive(incoming) {
      const message = await door.admit(platform, incoming);
      if (message) desk.take(message);
    },
  }));
  const outbox = openOutbox(residence, gateways);
  const door = createDoor(residence, gateways, inbox, outbox);
  const questions = createQuestions(residence, agents, gateways, outbox);
  const desk = createDesk({ residence, agents, gateways, inbox, outbox, questions, report });

  const forwardQuestions = () => void questions.forward().catch(report);
  // A question may have been waiting for an owner.
  gateways.events.on("settings", forwardQuestions);
  await gateways.refresh().catch(report);
  outbox.resume();
  desk.resume();

  return {
    forwardQuestions,
    refresh: gateways.refresh,
    stop: gateways.stop,
    pair: door.pair,
    deliver: (id: string, address: string, text: string) => outbox.deliver(id, address, text, { isReport: true }),
    /** A message may have waited for long, so its sender is checked again as its turn comes. */
    async checkSender({ id, session }: Run): Promise<void> {
      if (!gateways.isWithdrawn(inbox.messageOf(id))) return;
      // Once it has been sent, the input is someone else's.
      const { standing } = (await residence.host.pool.find(session!)).engine.session;
      if (!standing.inputIds.has(id)) throw new UserError(WITHDRAWN);
    },
    /** A report is made in a session of its own, so the chat's conversation is told of it with the next message. */
    reportsFor(run: Run): string[] {
      const texts = outbox.takeReports(run.deliver!);
      return texts.map(
        (text) => `<notice>Another run sent this to the chat. It is not from the user.\n${fenced(text)}</notice>`,
      );
    },
    hasOwner: () => gateways.ownerAddress() !== undefined,
    async status(reconnect?: Platform): Promise<GatewayStatus[]> {
      await gateways.refresh(reconnect);
      return gateways.all().map(({ platform, settings, link, problem = null }) => ({
        platform,
        state: link ? "connected" : problem ? "failing" : "connecting",
        problem,
        bot: link?.bot ?? null,
        agent: settings.agent ?? null,
        owner: settings.owner ?? null,
        allow: settings.allow ?? [],
        refused: door.refused(platform),
        ...outbox.status(platform),
      }));
    },
  };
}
