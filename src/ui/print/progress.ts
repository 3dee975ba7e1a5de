import { emptyTranscript, foldTranscript, type ToolEntry } from "../../client/transcript.ts";
import type { Update } from "../../protocol/methods.ts";
import { callLine, entryText, failureLine } from "./lines.ts";

/** Turns updates into progress lines: all that happens but the user's words and the final answer. */
export function progressOf(write: (line: string) => void): (update: Update) => void {
  const transcript = emptyTranscript();
  return ({ event }) => {
    if (!event) return;
    const call: ToolEntry | undefined = "callId" in event ? transcript.openCalls.get(event.callId) : undefined;
    const wasAnnounced = call?.state === "running";
    foldTranscript(transcript, { event });
    if (call && !wasAnnounced) write(callLine(call));
    if (call?.state === "failed") write(failureLine(call));

    // Taking the entries out keeps memory flat over a long run.
    const added = transcript.entries.splice(0);
    const leadsToCalls = added.some(({ kind }) => kind === "tool");
    for (const entry of added)
      if (entry.kind === "note" || (entry.kind === "text" && leadsToCalls)) write(entryText(entry));
  };
}
