// The terminal UI from start to end.
import { SIGNAL_EXIT_CODES } from "../../client/record.ts";
import type { Attachment, Connection, Params } from "../../protocol/methods.ts";
import type { FrontCommand } from "./commands.ts";
import { Desk } from "./desk.ts";
import type { Surroundings } from "./face.ts";

export interface TerminalOptions {
  params: Params<"session.open">;
  surroundings: Surroundings;
  plain: boolean;
  /** Asks which session to resume. */
  pick: boolean;
  prompt: string;
  attachments: Attachment[];
  /** More commands of the front's own. */
  commands?: Record<string, FrontCommand>;
  /** The host lives on in another process, so leaving does not interrupt its work. */
  attached?: boolean;
}

/** Starting the sandbox holds the process for a moment, so the first keys go before it. */
const SURVEY_DELAY_MS = 100;

/** What must be settled before the first message: which session, whether to trust the folder, and a model. */
async function prepare(desk: Desk, { params, pick, prompt }: TerminalOptions): Promise<void> {
  await desk.open(pick ? {} : { resume: params.resume, fork: params.fork });
  const first = desk.session;
  if (pick) await desk.attempt(() => desk.run("resume", params.fork ? "--fork" : ""));
  // A session that was picked has been through this.
  if (desk.session === first) await desk.settleTrust();
  if (desk.status!.window === null && prompt !== "/setup") await desk.attempt(() => desk.run("setup"));
  setTimeout(() => desk.survey(), SURVEY_DELAY_MS);
}

function leaveOnSignals(desk: Desk, plain: boolean): void {
  let signalled = false;
  for (const [signal, code] of Object.entries({ ...SIGNAL_EXIT_CODES, SIGQUIT: 131 })) {
    process.on(signal, () => {
      // Outside raw mode these two are keys, meant for the plain face or for the user's editor.
      if ((signal === "SIGINT" || signal === "SIGQUIT") && (plain || !process.stdin.isRaw)) return;
      if (signalled) process.exit(code);
      signalled = true;
      desk.leave(code);
    });
  }
}

/** Lets the keys that have been typed so far be read, and then echoed. */
async function letKeysIn(): Promise<void> {
  await new Promise(setImmediate);
  await new Promise(setImmediate);
}

async function converse(desk: Desk, options: TerminalOptions): Promise<number> {
  let code;
  try {
    await letKeysIn();
    // If the session cannot be opened, nothing that was entered runs.
    code = await Promise.race([
      desk.left,
      prepare(desk, options)
        .then(desk.becomeReady)
        .then(() => desk.left),
    ]);
    if (!options.attached) await desk.session?.call("session.interrupt", {});
  } finally {
    await desk.face.end();
  }
  if (desk.wayBack && desk.transcript.entries.some((entry) => entry.kind === "input" && entry.source === "user"))
    process.stdout.write(`\nTo go on: ${desk.wayBack} ${desk.status!.id.slice(0, 8)}\n`);
  return code;
}

/** Shows the editor, which takes keys while a host is being found. The function that it gives runs the rest, to an exit code. */
export async function showTerminalUi(options: TerminalOptions): Promise<(connection: Connection) => Promise<number>> {
  const { params, surroundings, plain, prompt, attachments } = options;
  const desk = new Desk(params, surroundings, options.attached);
  for (const [name, command] of Object.entries(options.commands ?? {})) desk.ownCommands.set(name, command);
  const makeFace = plain ? (await import("./plain.ts")).plainFace : (await import("./full.ts")).fullFace;
  leaveOnSignals(desk, plain);
  desk.face = makeFace(desk);
  if (prompt) void desk.submit(prompt, attachments);
  else for (const attachment of attachments) desk.face.attach(attachment);
  await letKeysIn();
  return (connection) => converse(Object.assign(desk, { connection }), options);
}
