// The system prompt and the tools are frozen for an epoch, because a change to either voids the provider's cache.
import type { Model } from "../plugin/model.ts";
import type { EventOf } from "../protocol/events.ts";
import { textPart } from "../protocol/parts.ts";
import type { OpenSession } from "../session/session.ts";
import type { Engine } from "./engine.ts";
import { byName, isHidden } from "./registry.ts";

/** Starts an epoch if the tools have changed. A changed section of the system prompt is only appended, as news. */
export async function refreshEpoch({ session, registry }: Engine, model: Model): Promise<void> {
  const tools = [...byName(registry.tools).values()]
    .filter((tool) => (tool.offeredTo?.(model) ?? true) && !isHidden(registry, tool))
    .map(({ name, description, input }) => ({ name, description, input }));
  const sections: Record<string, string> = {};
  for (const source of byName(registry.contexts).values()) {
    const text = (await source.text())?.trim();
    if (text) sections[source.name] = session.clean(text);
  }

  for (const hook of registry.hooks.onEpoch) hook({ sections, tools }, model);

  const known = session.context.sections;
  if (!known || JSON.stringify(tools) !== JSON.stringify(session.context.tools)) {
    session.append({ type: "epoch.started", sections, tools });
    return;
  }
  for (const name of new Set([...Object.keys(known), ...Object.keys(sections)])) {
    const text = sections[name] ?? "";
    if (text === (known[name] ?? "")) continue;
    const news = text ? `This replaces the earlier ${name}:\n${text}` : `Disregard the earlier ${name}.`;
    notify(session, news, { keep: true, section: { name, text } });
  }
}

/** Sets the harness's words apart from the user's. */
export const asNotice = (text: string): string => `<notice>\n${text}\n</notice>`;

/** Tells the model something in snaffle's own name. */
export function notify(
  session: OpenSession,
  text: string,
  more?: Pick<EventOf<"message.added">, "keep" | "section">,
): void {
  session.append({ type: "message.added", source: "snaffle", parts: [textPart(asNotice(text))], ...more });
}
