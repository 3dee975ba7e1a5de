import type { PermissionMode } from "../../protocol/names.ts";

export const MODE_MEANINGS: Record<PermissionMode, string> = {
  manual: "Ask before every change",
  ask: "Ask before what is risky",
  yolo: "Run what is risky without asking",
  strict: "Refuse what is risky",
};
