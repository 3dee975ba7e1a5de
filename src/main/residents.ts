// The parts that live in the daemon, and how they are wired.
import { agentsResident } from "../agents/index.ts";
import { scheduleResident } from "../agents/schedule/index.ts";
import type { Residence, Resident } from "../host/resident.ts";
import { chatResident } from "../servers/chat/index.ts";
import { messageResident } from "../servers/message.ts";
import { webResidents } from "../servers/web/index.ts";
import { webhookResident } from "../servers/webhooks/index.ts";

export function residentsOf(residence: Residence): Resident[] {
  const agents = agentsResident(residence);
  const chat = chatResident(residence, agents);
  const schedules = scheduleResident(residence, agents, chat.outbox);
  const webhooks = webhookResident({ residence, agents, scheduler: schedules.scheduler });
  return [agents, chat, schedules, webhooks, messageResident(agents), ...webResidents(residence)];
}
