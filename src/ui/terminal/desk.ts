// The open session and what the user can do to it, whichever face shows it.
import { messageOf, UserError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import { openSession, type SessionClient } from "../../client/session.ts";
import { emptyTranscript, foldTranscript } from "../../client/transcript.ts";
import type {
  Attachment,
  CommandSummary,
  Connection,
  Params,
  SessionStatus,
  Update,
  WorkspaceStatus,
} from "../../protocol/methods.ts";
import { SLASH_COMMAND } from "../../protocol/names.ts";
import { textOf } from "../../protocol/parts.ts";
import { byName } from "../shared/completion.ts";
import { FRONT_COMMANDS, type FrontCommand } from "./commands.ts";
import type { Face, Surroundings } from "./face.ts";
import { createRelay } from "./relay.ts";

/** A picture in Markdown is no command. */
export const SHELL_COMMAND = /^!(?!\[[^\n]*\]\()/;
const CHANGES_STATUS = new Set([
  "session.configured",
  "session.rewound",
  "model.responded",
  "context.edited",
  "turn.ended",
]);

export type Which = Partial<Pick<Params<"session.open">, "workspace" | "resume" | "fork">>;

export class Desk {
  readonly surroundings: Surroundings;
  /** The host lives on in another process. */
  readonly attached: boolean;
  /** Resolves with the exit code once the user has left. */
  readonly left: Promise<number>;
  leave!: (code: number) => void;
  /** The command, less the session's id, that is named on leaving. */
  wayBack: string | undefined;
  /** Another process goes on with the session, so what is queued stays queued. */
  handingOver = false;
  becomeReady!: (value: unknown) => void;
  face!: Face;
  connection!: Connection;
  session?: SessionClient;
  status?: SessionStatus;
  workspace?: WorkspaceStatus;
  transcript = emptyTranscript();
  readonly ownCommands = new Map<string, FrontCommand>(Object.entries(FRONT_COMMANDS));
  /** The front's and the host's. */
  commands: CommandSummary[] = [];
  /** The slash commands that are at work. */
  readonly working = new Set<{ name: string; since: number; expected: boolean }>();
  /** Input waits for this, so that the user can type before the session is open. */
  ready: Promise<unknown> = new Promise((resolve) => (this.becomeReady = resolve));

  readonly #params: Params<"session.open">;
  readonly #relay = createRelay(this);
  /** What the user wrote for input that still waits. The log has it with secrets masked. */
  readonly #waiting = new Map<string, string>();
  #unwatch?: () => void;
  #theme: string | null = null;

  constructor(params: Params<"session.open">, surroundings: Surroundings, attached = false) {
    this.attached = attached;
    this.wayBack = attached ? "snaffle attach" : "snaffle --resume";
    this.surroundings = surroundings;
    this.#params = { ...params, attended: true };
    this.left = new Promise((resolve) => (this.leave = resolve));
  }

  get running(): boolean {
    return this.transcript.runningSince !== undefined;
  }

  get busy(): boolean {
    return this.running || this.working.size > 0;
  }

  get folder(): string {
    return this.status?.workspace ?? this.surroundings.workspace;
  }

  /** Opens a session in place of the one that is open. */
  async open(which: Which): Promise<void> {
    // --trust and --worktree were given for one folder.
    const here = !which.workspace || [this.#params.worktree, this.surroundings.workspace].includes(which.workspace);
    const session = await openSession(this.connection, {
      ...this.#params,
      resume: undefined,
      fork: undefined,
      ...which,
      ...(here ? { workspace: this.#params.workspace } : { trust: undefined, worktree: undefined }),
    });
    const [transcript, old] = [emptyTranscript(), this.session];
    this.#unwatch?.();
    this.#unwatch = await session.watch(0, (update) => {
      foldTranscript(transcript, update);
      if (this.session === session) this.#heard(update);
    });
    Object.assign(this, { session, transcript, status: session.opened });
    this.face.begin();
    // A host in another process may have been waiting for an answer all along.
    for (const [id, question] of transcript.questions) this.#relay.ask(id, question);
    // Others may be watching a session of another process.
    await Promise.all([this.refresh(), this.#listCommands(), this.attached || old?.call("session.close", {})]);
  }

  /** Asks about the folder's own settings if they wait for that, and then says what is still amiss. */
  async settleTrust(): Promise<void> {
    if (this.status!.wantsTrust) await this.attempt(() => this.run("trust"));
    await this.refresh();
    // The user has just turned down what that warning lists.
    const news = this.status!.warnings.filter((text) => !text.includes("`snaffle trust`"));
    for (const text of news) this.face.show({ kind: "note", level: "warning", text });
  }

  async refresh(): Promise<void> {
    const { theme } = (this.status = await this.session!.call("session.status", {}));
    if (theme !== this.#theme) await this.attempt(() => this.face.restyle((this.#theme = theme) ?? "auto"));
    this.face.update();
  }

  /** Reads the branch and the sandbox's state again, in the background. */
  survey(): void {
    this.#unlessClosed(async () => {
      this.workspace = await this.session!.call("workspace.status", {});
      this.face.update();
    });
  }

  /** Shows a failure to the user, and says whether there was none. */
  async attempt(work: () => unknown): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      if ((error as Error | undefined)?.name !== "AbortError")
        this.face.show({ kind: "error", text: messageOf(error) });
      return false;
    }
  }

  /** Acts on what the user entered. A message that could not be sent goes back to them. `verbatim` text is never a command. */
  async submit(text: string, attachments: Attachment[] = [], verbatim = false): Promise<void> {
    await this.ready;
    const [, name, argument = ""] = (!verbatim && SLASH_COMMAND.exec(text)) || [];
    if (this.commands.some((command) => command.name === name)) {
      this.face.show({ kind: "typed", text: await this.session!.call("session.mask", { text }) });
      return void (await this.attempt(() => this.run(name!, argument, true)));
    }
    const sent = await this.attempt(async () => {
      if (name) throw await this.#unknownCommand(name);
      if (!verbatim && SHELL_COMMAND.test(text) && text !== "!")
        return (await import("./shell.ts")).runShell(this, text.slice(1).trim());
      const inputId = randomId();
      this.#waiting.set(inputId, text);
      await this.session!.call("session.send", { inputId, text, attachments });
    });
    if (!sent && !name) this.face.draft(text);
  }

  /** Runs a slash command, and shows what it gives. */
  async run(name: string, argument = "", typed = false): Promise<void> {
    if (this.ownCommands.has(name)) return this.ownCommands.get(name)!.run(this, argument.trim());
    const work = { name, since: Date.now(), expected: typed };
    this.working.add(work);
    this.face.update();
    try {
      const { views, draft } = await this.session!.call("session.command", { name, argument });
      for (const view of views) this.face.show({ kind: "view", view });
      if (draft) this.face.draft(draft);
    } finally {
      this.working.delete(work);
      this.#unlessClosed(() => Promise.all([this.refresh(), this.#listCommands()]));
    }
  }

  interrupt(): void {
    void this.attempt(() => this.session?.call("session.interrupt", {}));
  }

  /** Returns the messages that the model has not been given yet to the editor. */
  async takeBack(): Promise<void> {
    const texts = [];
    for (const { id, source, parts } of Array.from(this.transcript.queued.values())) {
      const text = this.#waiting.get(id) ?? textOf(parts);
      if (source === "user" && (await this.session!.call("session.drop", { inputId: id })).dropped) texts.push(text);
    }
    for (const text of texts.reverse()) this.face.draft(text);
  }

  async #unknownCommand(name: string): Promise<UserError> {
    const { didYouMean } = await import("../../base/nearest.ts");
    const hint = didYouMean(name, this.commands, "/") || " /help lists them.";
    return new UserError(`There is no command /${name}.${hint}`);
  }

  async #listCommands(): Promise<void> {
    const own = [...this.ownCommands].map(([name, command]) => ({ name, ...command }));
    const hosts = await this.session!.call("session.commands", {});
    this.commands = [...own, ...hosts].sort(byName);
  }

  /** For figures that nobody needs once the session has closed, which is the one way for asking to fail. */
  #unlessClosed(work: () => Promise<unknown>): void {
    work().catch(() => {});
  }

  #heard(update: Update): void {
    this.face.update(update);
    const { event, failure } = update;
    // A host that no longer answers has gone for good. The transcript says why.
    if (failure) this.refresh().catch(() => this.leave(1));
    if (!event) return;
    if (event.type === "question.asked") this.#relay.ask(event.id, event.question);
    if (event.type === "question.answered") this.#relay.withdraw(event.id);
    if (event.type === "message.added" && event.inputId) this.#waiting.delete(event.inputId);
    if (event.type === "input.dropped") this.#waiting.delete(event.id);
    // The host finishes with the event first.
    if (CHANGES_STATUS.has(event.type)) queueMicrotask(() => this.#unlessClosed(() => this.refresh()));
    if (event.type !== "turn.ended") return;
    this.survey();
    // After an interruption or a failure, what was typed ahead may no longer be what the user wants.
    if (event.outcome !== "done" && event.outcome !== "blocked" && this.#waiting.size > 0 && !this.handingOver)
      queueMicrotask(() => this.#unlessClosed(() => this.takeBack()));
  }
}
