// The approval, as people see it.
import { oneLine } from "../../base/text.ts";
import type { PermitRequest } from "../../plugin/services.ts";
import type { Approval } from "../../protocol/names.ts";
import type { Question } from "../../protocol/questions.ts";
import type { View } from "../../protocol/views.ts";
import { FAMILIES } from "./rules/syntax.ts";

/** The rules that each "always" would save. Without any, it is not offered. */
export interface Offer {
  allow: string[];
  deny: string[];
  /** A plain yes holds for the rest of the session, as it does for a host. */
  lasting: boolean;
}

function described(rule: string): string {
  const family = /^Family\((.*)\)$/.exec(rule)?.[1] as keyof typeof FAMILIES | undefined;
  if (family) return `${rule}: ${FAMILIES[family]}`;
  return rule.startsWith("Exact(") ? `${rule}: only this very command` : rule;
}

async function viewOf({ preview, effects }: PermitRequest): Promise<View | undefined> {
  // A call that cannot be previewed will fail in its own words once it is allowed.
  const view = await Promise.resolve()
    .then(preview)
    .catch(() => undefined);
  const run = effects.find((effect) => effect.kind === "run");
  return view ?? (run && { type: "terminal", command: run.command, output: "" });
}

export async function questionFor(request: PermitRequest, reason: string, offer: Offer): Promise<Question> {
  const choice = (id: Approval, label: string, rules?: string[]) =>
    rules?.length === 0 ? [] : [{ id, label, detail: rules?.map(described).join(", ") }];
  return {
    kind: "approval",
    title: oneLine(`${request.tool} ${request.target}`),
    reason,
    view: await viewOf(request),
    choices: [
      ...(offer.lasting ? choice("allow", "Allow for this session", offer.allow) : choice("allow", "Allow once")),
      ...choice("always_allow", "Always allow in this project", offer.allow),
      ...choice("deny", "Deny"),
      ...choice("always_deny", "Always deny in this project", offer.deny),
    ],
    freeText: true,
  };
}
