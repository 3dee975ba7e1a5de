// `snaffle -p`: one turn, with the answer on stdout and progress on stderr.
import { inert } from "../../base/text.ts";
import { resultRecord } from "../../client/record.ts";
import type { SessionClient } from "../../client/session.ts";
import type { TurnReport } from "../../protocol/events.ts";
import type { Attachment, Update } from "../../protocol/methods.ts";
import { endingText } from "./lines.ts";
import { progressOf } from "./progress.ts";

export type OutputFormat = "text" | "json" | "stream-json";

export interface PrintOptions {
  prompt: string;
  attachments: Attachment[];
  format: OutputFormat;
}

/** Long enough for a step's next request to leave first, and too short for people to notice. */
const WRITE_DELAY_MS = 25;

function delayedWriter(stream: "stdout" | "stderr") {
  let pending = "";
  let timer: NodeJS.Timeout | undefined;
  function flush() {
    clearTimeout(timer);
    timer = undefined;
    if (pending) process[stream].write(pending);
    pending = "";
  }
  function line(text: string) {
    pending += `${text}\n`;
    timer ??= setTimeout(flush, WRITE_DELAY_MS);
  }
  return { line, flush };
}

export async function print(
  session: SessionClient,
  { prompt, attachments, format }: PrintOptions,
): Promise<TurnReport> {
  const [out, progress] = [delayedWriter("stdout"), delayedWriter("stderr")];
  const stream = ({ event }: Update) => void (event && out.line(JSON.stringify(event)));
  for (const warning of session.opened.warnings) progress.line(`warning: ${inert(warning)}`);
  const show = format === "stream-json" ? stream : progressOf(progress.line);
  const command = prompt.startsWith("/") ? (await import("./command.ts")).commandIn(session, prompt) : undefined;
  await session.watch(session.opened.seq, (update) => {
    command?.hear(update);
    show(update);
    if (update.delta?.type === "status" && process.stderr.isTTY) {
      progress.flush();
      // The cursor stays at the start, so the next line covers this one.
      process.stderr.write(`\x1b[K${inert(update.delta.text).slice(0, (process.stderr.columns || 80) - 1)}\r`);
    }
  });
  try {
    const report = await (command?.run() ?? session.run(prompt, attachments));
    progress.flush();
    if (format !== "text") out.line(JSON.stringify(resultRecord(report, session.opened)));
    else if (report.result && report.outcome !== "error")
      out.line(process.stdout.isTTY ? inert(report.result) : report.result);
    progress.line(endingText(report));
    return report;
  } finally {
    out.flush();
    progress.flush();
  }
}
