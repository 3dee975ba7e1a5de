// The conversation as Markdown.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, UserError } from "../../base/errors.ts";
import { absolute } from "../../base/files.ts";
import { fenced, fenceFor, inert } from "../../base/text.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Session } from "../../plugin/services.ts";
import type { Event, EventOf } from "../../protocol/events.ts";
import { callsOf, textOf, wordsOf } from "../../protocol/parts.ts";

interface Page {
  title: string;
  blocks: string[];
  /** The tool that each call named. */
  tools: Map<string, string>;
  speaker?: string;
}

function resultBlock(tool: string, { target, parts, view, isError }: EventOf<"tool.finished">): string {
  const tick = fenceFor(target, 1);
  const heading = `**${tool}**${target && ` ${tick} ${target} ${tick}`}${isError ? " (failed)" : ""}`;
  if (view?.type === "file") return heading;
  if (view?.type === "terminal") return `${heading}\n\n${fenced(`$ ${view.command}\n${view.output ?? textOf(parts)}`)}`;
  if (view?.type === "diff") return [heading, ...view.files.map(({ hunks }) => fenced(hunks, "diff"))].join("\n\n");
  return `${heading}\n\n${fenced(wordsOf(parts))}`;
}

function write(page: Page, event: Event): void {
  function say(speaker: string, text: string): void {
    if (speaker !== page.speaker) page.blocks.push(`## ${(page.speaker = speaker)}`);
    if (text.trim()) page.blocks.push(text.trim());
  }
  if (event.type === "session.configured") page.title = event.title ?? page.title;
  if (event.type === "message.added" && event.inputId)
    say("User", event.source === "user" ? wordsOf(event.parts) : fenced(wordsOf(event.parts)));
  if (event.type === "model.responded" && !event.aside) {
    for (const { id, name } of callsOf(event.parts)) page.tools.set(id, name);
    say("snaffle", textOf(event.parts));
  }
  if (event.type === "tool.finished" && page.tools.has(event.callId))
    say("snaffle", resultBlock(page.tools.get(event.callId)!, event));
}

export function markdownOf(session: Session): string | undefined {
  const folded = session.fold((): Page => ({ title: `Session ${session.id}`, blocks: [], tools: new Map() }), write);
  folded.dispose();
  const { title, blocks } = folded.current;
  return blocks.length > 0 ? inert(`# ${title}\n\n${blocks.join("\n\n")}\n`) : undefined;
}

export async function exportSession({ session, places }: PluginApi, file: string): Promise<string> {
  const markdown = markdownOf(session);
  if (!markdown) return "There is nothing to export yet.";
  const name = file || `snaffle-${session.id.slice(0, 8)}.md`;
  const path = absolute(name, places);
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(path, markdown, { flag: "wx" });
  } catch (error) {
    throw codeOf(error) === "EEXIST" ? new UserError(`${name} exists already. Name another: /export FILE`) : error;
  }
  return `Saved the conversation as ${name}.`;
}
