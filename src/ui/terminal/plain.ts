// The plain face, for screen readers and simple terminals: whole lines, no colour, and nothing drawn twice.
import { spawnSync } from "node:child_process";
import { inert } from "../../base/text.ts";
import type { Attachment } from "../../protocol/methods.ts";
import { textOf } from "../../protocol/parts.ts";
import type { Answer, Question } from "../../protocol/questions.ts";
import type { View } from "../../protocol/views.ts";
import { entryText } from "../print/lines.ts";
import { viewText } from "../print/view.ts";
import { exact } from "../shared/exact.ts";
import type { Desk } from "./desk.ts";
import type { Face } from "./face.ts";
import { createLine } from "./line.ts";

/** Lines that come this close together were pasted, and are one message. */
const PASTE_MS = 30;
const RESUMED_ENTRIES = 10;

function exactView(view: View): string {
  if (view.type === "terminal") return viewText({ ...view, command: exact(view.command) });
  return viewText(
    view.type === "diff" ? { ...view, files: view.files.map((file) => ({ ...file, hunks: exact(file.hunks) })) } : view,
  );
}

function questionText({ kind, title, view, reason, choices, freeText }: Question): string {
  const listed = choices.map(
    ({ label, detail }, index) => `${index + 1}. ${label}${detail ? ` (${exact(detail)})` : ""}`,
  );
  const words = kind === "approval" ? " Words after a denial's number go to the model." : " Or type an answer.";
  const how = choices.length > 0 && `Type a number.${freeText ? words : ""} Ctrl+C cancels.`;
  return [exact(title), view && exactView(view), reason, ...listed, how].filter(Boolean).join("\n");
}

/** Only a number answers an approval, so that a message which was being typed cannot. */
function toAnswer({ kind, choices, freeText }: Question, line: string): Answer | undefined {
  const [, number, text] = /^(\d+)(?: +(.+))?$/.exec(line) ?? [];
  const choice = choices[Number(number) - 1]?.id;
  if (choice !== undefined && (!text || (kind === "approval" && choice.endsWith("deny")))) return { choice, text };
  if (freeText && kind !== "approval" && (line || choices.length === 0)) return { text: line };
}

type Waiting = { question: Question; settle(answer: Answer): void };

export function plainFace(desk: Desk): Face {
  const { stdin, stdout } = process;
  const { waiting, join } = createLine<Waiting>(askFirst);
  let attachments: Attachment[] = [];
  let [typed, printed, prompted, entering] = ["", 0, false, 0];
  let timer: NodeJS.Timeout | undefined;

  function print(text: string): void {
    if (text) stdout.write(`${prompted ? "\n" : ""}${inert(text)}\n`);
    prompted &&= !text;
  }

  function prompt(): void {
    if (prompted || !desk.status || (waiting.length === 0 && (desk.busy || entering > 0))) return;
    stdout.write(waiting.length > 0 ? "answer> " : "> ");
    prompted = true;
  }

  const setEcho = (on: boolean) =>
    spawnSync("stty", [on ? "echo" : "-echo"], { stdio: ["inherit", "ignore", "ignore"] });

  function askFirst(left?: Waiting): void {
    if (left?.question.secret && setEcho(true)) stdout.write("\n");
    if (!waiting[0]) return;
    if (waiting[0].question.secret) setEcho(false);
    print(questionText(waiting[0].question));
    prompt();
  }

  async function enter(): Promise<void> {
    // A backslash at the end continues the message.
    if (!/(?<!\\)\n$/.test(typed)) return;
    const line = typed.replaceAll("\\\n", "\n").trim();
    [typed, prompted] = ["", false];
    const answer = waiting[0] && toAnswer(waiting[0].question, line);
    if (answer) return waiting[0]!.settle(answer);
    if (waiting[0]) print("That is not one of the numbers, so it was not taken as an answer.");
    if (line && (!waiting[0] || (desk.running && !/^\d+$/.test(line)))) {
      entering++;
      await desk.submit(line, line.startsWith("/") ? [] : attachments.splice(0));
      entering--;
    }
    prompt();
  }

  function onData(text: string): void {
    typed += text;
    clearTimeout(timer);
    timer = setTimeout(enter, PASTE_MS);
  }

  function onInterrupt(): void {
    [typed, attachments, prompted] = ["", [], false];
    stdout.write("\n");
    if (waiting[0]) waiting[0].settle({});
    else if (desk.busy) desk.interrupt();
    else desk.leave(0);
  }

  stdin
    .setEncoding("utf8")
    .on("data", onData)
    .on("end", () => desk.leave(0));
  process.on("SIGINT", onInterrupt);

  return {
    begin() {
      const { entries } = desk.transcript;
      const { model, permission, workspace } = desk.status!;
      print(
        `snaffle ${desk.surroundings.version}, ${model ?? "no model"}, ${permission} mode, in ${workspace}. /help lists the commands.`,
      );
      for (const entry of entries.slice(-RESUMED_ENTRIES)) print(entryText(entry));
      printed = entries.length;
    },
    update() {
      const { entries } = desk.transcript;
      printed = Math.min(printed, entries.length);
      for (let entry; (entry = entries[printed]) && (entry.kind !== "tool" || entry.result); printed++) {
        // The terminal has echoed the user's own words.
        if (entry.kind !== "input") print(entryText(entry));
        if (entry.kind === "tool" && entry.result?.view?.type === "terminal" && entry.state === "done")
          print(textOf(entry.result.parts).split("\n").slice(-3).join("\n").replace(/^/gm, "  "));
      }
      void desk.ready.then(prompt);
    },
    show(shown) {
      if (shown.kind === "view") print(viewText(shown.view));
      else if (shown.kind === "note") print(entryText({ ...shown, seq: 0 }));
      else if (shown.kind === "error") print(`error: ${shown.text}`);
    },
    ask(question, { expected, signal }) {
      if (!expected && desk.running) stdout.write("\x07");
      return join((settle) => ({ question, settle }), signal);
    },
    draft: (text) => print(`Not sent:\n${text}`),
    attach(attachment) {
      attachments.push(attachment);
      print(`${attachment.label} goes with your next message.`);
    },
    async lend(work) {
      stdin.off("data", onData);
      return work().finally(() => stdin.on("data", onData).resume());
    },
    async restyle() {},
    clear() {},
    end() {
      if (waiting[0]?.question.secret) setEcho(true);
      print(prompted ? " " : "");
    },
  };
}
