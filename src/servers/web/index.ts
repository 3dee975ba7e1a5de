// The daemon's side of the web UI.
import type { Residence, Resident } from "../../host/resident.ts";
import { settingsResident } from "./settings/index.ts";
import { workspaceResident } from "./workspace/index.ts";

export const webResidents = (residence: Residence): Resident[] => [
  workspaceResident(residence),
  settingsResident(residence),
];
