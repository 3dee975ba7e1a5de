import type { Residence, Resident } from "../../../host/resident.ts";

export const workspaceResident = (_residence: Residence): Resident => ({});
