// The parts that live in the daemon, and how they are wired.
import type { Residence, Resident } from "../host/resident.ts";
import { webResidents } from "../servers/web/index.ts";

export function residentsOf(residence: Residence): Resident[] {
  return [...webResidents(residence)];
}
