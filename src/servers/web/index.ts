// The daemon's side of the web UI.
import type { Residence, Resident } from "../../host/resident.ts";
import { homeResident } from "./home.ts";
import { pageResident } from "./page.ts";
import { settingsResident } from "./settings/index.ts";
import { workspaceResident } from "./workspace/index.ts";

export const webResidents = (residence: Residence): Resident[] => [
  pageResident(residence),
  homeResident(residence),
  workspaceResident(residence),
  settingsResident(residence),
];
