import type { Residence, Resident } from "../../../host/resident.ts";

export const settingsResident = (_residence: Residence): Resident => ({});
