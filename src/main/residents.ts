// The parts that live in the daemon, and how they are wired.
import { agentsResident } from "../agents/index.ts";
import type { Residence, Resident } from "../host/resident.ts";
import { messageResident } from "../servers/message.ts";
import { webResidents } from "../servers/web/index.ts";

export function residentsOf(residence: Residence): Resident[] {
  const agents = agentsResident(residence);
  return [agents, messageResident(agents), ...webResidents(residence)];
}
