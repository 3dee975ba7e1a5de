// The demo in the real terminal UI, where the user answers, and as plain lines, where nobody does.
import { setTimeout as sleep } from "node:timers/promises";
import { openSession } from "../../client/session.ts";
import { emptyTranscript, foldTranscript } from "../../client/transcript.ts";
import type { Connection, Params } from "../../protocol/methods.ts";
import { textOf } from "../../protocol/parts.ts";
import { entryText } from "../../ui/print/lines.ts";
import { viewText } from "../../ui/print/view.ts";
import type { Desk } from "../../ui/terminal/desk.ts";
import { showTerminalUi } from "../../ui/terminal/terminal.ts";
import { terminalOptions } from "../fronts/terminal.ts";
import { printLine } from "../output.ts";
import { type Stage, tour } from "./tour.ts";

type Opening = Params<"session.open">;

const READING_MS_A_CHARACTER = 22;

export function inTerminal(params: Opening, paced: boolean): Promise<(connection: Connection) => Promise<number>> {
  async function play(desk: Desk): Promise<void> {
    desk.wayBack = undefined;
    const stage: Stage = {
      async narrate(text) {
        desk.face.show({ kind: "view", view: { type: "text", text: `**★ ${text}**`, markdown: true } });
        if (paced) await sleep(text.length * READING_MS_A_CHARACTER, undefined, { ref: false });
      },
      send: (text) => desk.session!.run(text),
      command: (name, argument) => desk.submit(`/${name} ${argument}`),
    };
    let wentWell = false;
    await desk.attempt(async () => (wentWell = await tour(stage, params.workspace)));
    desk.leave(wentWell ? 0 : 1);
  }
  const demo = { description: "Play the demo", run: (desk: Desk) => void play(desk) };
  return showTerminalUi({ ...terminalOptions("/demo", params, {}), commands: { demo } });
}

export async function asLines(connection: Connection, params: Opening): Promise<number> {
  const session = await openSession(connection, { ...params, attended: true });
  const transcript = emptyTranscript();
  const indented = (text: string) => printLine(text.trimEnd().replace(/^/gm, "    "));

  await session.watch(0, ({ event }) => {
    foldTranscript(transcript, { event });
    for (let entry; (entry = transcript.entries[0]) && (entry.kind !== "tool" || entry.result);) {
      printLine(entryText(transcript.entries.shift()!));
      const { view, parts = [] } = (entry.kind === "tool" && entry.result) || {};
      if (view?.type === "diff") indented(viewText(view));
      if (view?.type === "terminal" && !textOf(parts).startsWith("(")) indented(textOf(parts));
    }
    if (event?.type !== "question.asked") return;
    const { title, view, reason } = event.question;
    printLine(`? ${title}`);
    indented(
      [view && viewText(view), reason, "Nobody is here to answer, so the demo allows it."].filter(Boolean).join("\n"),
    );
    void session.call("session.answer", { questionId: event.id, answer: { choice: "allow" } });
  });

  const stage: Stage = {
    narrate: async (text) => printLine(`\n★ ${text}`),
    send: (text) => (printLine(""), session.run(text)),
    async command(name, argument) {
      printLine(`\n> /${name} ${argument}`);
      for (const view of (await session.call("session.command", { name, argument })).views) printLine(viewText(view));
    },
  };
  return (await tour(stage, params.workspace)) ? 0 : 1;
}
