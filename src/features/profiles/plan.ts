// The end of a turn in the `plan` profile: the user approves the plan, has it changed, or rejects it.
import type { PluginApi, Turn } from "../../plugin/plugin.ts";

const CHOICES = [
  { id: "approve", label: "Approve, and carry it out" },
  { id: "edit", label: "Change it", detail: "Say how" },
  { id: "reject", label: "Reject it", detail: "Stay in plan mode" },
];

export async function askAboutPlan(api: PluginApi, turn: Turn): Promise<"continue" | void> {
  const { signal } = turn;
  const ask = (title: string, choices: typeof CHOICES) =>
    api.ask({ kind: "choice", title, choices, freeText: choices.length === 0 }, signal);
  const { choice, text = "" } = (await ask("Carry out this plan?", CHOICES)) ?? {};
  const words = (choice === "edit" && !text ? ((await ask("What should change?", []))?.text ?? "") : text).trim();
  const tell = (news: string) => api.tell(words ? `${news} They say: ${words}` : news, { keep: true });
  signal.throwIfAborted();
  if (choice === "reject") return tell("The user rejected the plan.");
  if (choice === "approve") {
    await api.configure({ profile: "build" });
    turn.toolsChanged = true;
    tell("The user approved the plan. Plan mode is over: carry it out.");
  } else if (words) {
    tell("The user wants the plan changed. Give the whole plan again.");
  } else return;
  return "continue";
}
