import { once } from "../../../base/once.ts";
import type { Residence, Resident } from "../../../host/resident.ts";

const load = once(() => import("./methods.ts"));

export const settingsResident = (residence: Residence): Resident => ({
  methods: (client) => ({
    "settings.panels": async (params) => (await load()).listPanels(residence, params),
    "settings.panel": async (params) => (await load()).showPanel(residence, client, params),
    "settings.act": async (params) => (await load()).act(residence, client, params),
  }),
});
