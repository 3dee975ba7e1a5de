// What the user can do to a session.
import { signal } from "@preact/signals";
import { UserError } from "../../../base/errors.ts";
import type { Attachment, CommandSummary, Params } from "../../../protocol/methods.ts";
import { MODE_MEANINGS, PERMISSION_MODES, type PermissionMode, SLASH_COMMAND } from "../../../protocol/names.ts";
import { textOf } from "../../../protocol/parts.ts";
import type { Answer, Question } from "../../../protocol/questions.ts";
import type { View } from "../../../protocol/views.ts";
import { byName, helpView } from "../../shared/completion.ts";
import { call } from "../connection.ts";
import { unsent } from "../kit/unsent.ts";
import { go } from "../router.ts";
import type { LiveSession } from "./live.ts";

export async function startSession(params: Params<"session.open">): Promise<void> {
  const { id, workspace } = await call("session.open", { attended: true, ...params });
  localStorage.setItem("folder", workspace);
  go("s", id);
}

export type Actions = ReturnType<typeof createActions>;

export function createActions(session: LiveSession) {
  /** What the last command gave. */
  const shown = signal<View[]>([]);
  /** How many commands are at work. Their questions are expected. */
  const working = signal(0);
  /** A question of the page's own. */
  const picker = signal<{ question: Question; onAnswer(answer: Answer): unknown }>();
  const attachments = unsent<Attachment[]>(`attachments ${session.id}`, [], (files) => files.length > 0);
  /** What went with each message, in case that is taken back. */
  const attached = new Map<string, Attachment[]>();

  /** The mode carries on, so that changing sessions never loosens it. */
  function begin(params: Partial<Params<"session.open">>): Promise<void> {
    const permission = session.status.value?.permission;
    return startSession({
      workspace: session.summary.value!.workspace,
      settings: permission && { permission },
      ...params,
    });
  }

  function fork(): Promise<void> {
    if (session.transcript.runningSince) throw new UserError("A turn is under way. Fork once it has ended.");
    return begin({ resume: session.id, fork: true });
  }

  const own: (CommandSummary & { run(): Promise<void> })[] = [
    {
      name: "help",
      description: "List the commands",
      run: async () => void (shown.value = [helpView(await commands())]),
    },
    { name: "new", description: "Start a new session", run: () => begin({}) },
    { name: "clear", description: "Start a new session", run: () => begin({}) },
    { name: "fork", description: "Go on in a copy of this session", run: fork },
  ];

  async function commands(): Promise<CommandSummary[]> {
    return [...own, ...(await session.call("session.commands", {}))].sort(byName);
  }

  const putBack = (text: string) => (session.draft.value = [text, session.draft.value].filter(Boolean).join("\n\n"));

  async function run(name: string, argument = "", show = true): Promise<void> {
    shown.value = [];
    const command = own.find((each) => each.name === name);
    if (command) return command.run();
    working.value++;
    const { views, draft } = await session.call("session.command", { name, argument }).finally(() => working.value--);
    if (show) shown.value = views;
    if (draft) putBack(draft);
    session.refresh();
  }

  /** What could not be sent goes back to the composer. */
  async function submit(): Promise<void> {
    const [text, files] = [session.draft.value.trim(), attachments.value];
    const [, name, argument] = SLASH_COMMAND.exec(text) ?? [];
    if (!text && files.length === 0) return;
    session.draft.value = "";
    if (!name) [attachments.value, shown.value] = [[], []];
    await (name ? run(name, argument) : session.send(text, files).then((id) => attached.set(id, files))).catch(
      (error: unknown) => {
        putBack(text);
        if (!name) attachments.value = [...files, ...attachments.value];
        throw error;
      },
    );
  }

  async function takeBack(inputId: string): Promise<void> {
    const text = textOf(session.transcript.queued.get(inputId)?.parts ?? []);
    if (!(await session.call("session.drop", { inputId })).dropped) return;
    putBack(text);
    attachments.value = [...(attached.get(inputId) ?? []), ...attachments.value];
  }

  function pickMode(): void {
    const choices = PERMISSION_MODES.map((id) => ({ id, label: id, detail: MODE_MEANINGS[id] }));
    picker.value = {
      question: { kind: "choice", title: "Mode", choices, selected: session.status.value?.permission },
      onAnswer({ choice }) {
        picker.value = undefined;
        return choice && session.call("session.configure", { permission: choice as PermissionMode });
      },
    };
  }

  const stop = () => session.call("session.interrupt", {});

  return { session, shown, working, picker, attachments, commands, run, submit, takeBack, pickMode, fork, stop };
}
