import type { Scheduler } from "../../agents/schedule/scheduler.ts";
import type { Agents } from "../../agents/service.ts";
import type { Residence, Resident } from "../../host/resident.ts";

export interface WebhookParts {
  residence: Residence;
  agents: Agents;
  scheduler(): Promise<Scheduler>;
}

export const webhookResident = (parts: WebhookParts): Resident => ({
  routes: [
    {
      method: "POST",
      path: "/hooks/:name",
      open: true,
      handle: async (request, { params }) => (await import("./receive.ts")).receive(request, params.name!, parts),
    },
  ],
});
