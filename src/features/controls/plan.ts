// The `plan` profile: the model looks and proposes, and changes nothing.
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Verdict } from "../../plugin/services.ts";

const INSTRUCTIONS =
  "Plan mode: change nothing. Read and search, then reply with a concrete plan. The user leaves plan mode to have it carried out.";
const REFUSED: Verdict = { decision: "deny", reason: "Plan mode changes nothing. Shift+Tab or /ask leaves it." };
const MAY_WRITE = "This could change something, and plan mode is on.";

export function planMode(api: PluginApi): void {
  const planning = () => api.settings.profile === "plan";

  api.context({ name: "plan mode instructions", text: () => (planning() ? INSTRUCTIONS : undefined) });
  api.on("authorize", async ({ effects }) => {
    if (!planning()) return;
    if (
      effects.some(
        (each) => each.kind === "write" || each.kind === "extend" || (each.kind === "run" && each.unsandboxed),
      )
    )
      return REFUSED;
    const { decision } = await api.gate.judge(effects, "manual");
    if (decision === "ask") return api.settings.permission === "strict" ? REFUSED : { decision, reason: MAY_WRITE };
  });
  api.command({
    name: "plan",
    description: "Look and propose, changing nothing",
    run: () => api.configure({ profile: "plan" }).then(() => "Mode: plan. Shift+Tab or /ask leaves it."),
  });
}
