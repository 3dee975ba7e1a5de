// A session at work: it takes input, runs one turn at a time, and runs slash commands.
import { messageOf, UsageError, UserError } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import { once } from "../base/once.ts";
import { createQueue } from "../base/queue.ts";
import type { Engine } from "../engine/engine.ts";
import { type RunningTurn, startTurn } from "../engine/loop.ts";
import { recover } from "../engine/recovery.ts";
import { commandsIn, runAll } from "../engine/registry.ts";
import type { Model } from "../plugin/model.ts";
import type { CommandOutput, Ending, Input, Services } from "../plugin/plugin.ts";
import { ProtocolError } from "../protocol/errors.ts";
import type { Choices } from "../protocol/events.ts";
import type { Attachment, CommandResult, SessionStatus } from "../protocol/methods.ts";
import { textPart } from "../protocol/parts.ts";
import { saveTitle } from "../session/shelf.ts";
import type { Children } from "./children.ts";
import type { LiveSettings } from "./choices.ts";
import { openModel } from "./models.ts";
import type { Questions } from "./questions.ts";
import type { Persona } from "./resident.ts";

const MOST_MEGABYTES = 16;

export interface Sending {
  source: string;
  text: string;
  id?: string;
  attachments?: Attachment[];
  quiet?: boolean;
}

export interface AgentParts {
  engine: Engine;
  services: Services;
  settings: LiveSettings;
  questions: Questions;
  children: Children;
  persona?: Persona;
  warnings: string[];
  /** Ends what the session does not share with its parent. */
  release(): Promise<unknown>;
}

export type Agent = ReturnType<typeof createAgent>;

export function createAgent(parts: AgentParts) {
  const { engine, services, settings, questions, children, persona, warnings, release } = parts;
  const { session, registry } = engine;
  const models = new Map<string | undefined, Model>();
  const commands = new Map<AbortController, Promise<unknown>>();
  const users = new Set<object>();
  let running: RunningTurn | undefined;
  /** Input and the commands that need an idle session take their turns in this line. */
  const inLine = createQueue();
  let closed = false;
  let interruptions = 0;

  async function model(name = settings.current.model): Promise<Model> {
    if (!models.has(name)) models.set(name, await openModel(registry.providers, name));
    return models.get(name)!;
  }

  /** A model that cannot be opened is reported when it is first needed. Until then, the user may still set one up. */
  const isUsable = () =>
    model().then(
      () => true,
      () => false,
    );

  async function queue({ source, text, id = randomId(), attachments = [], quiet }: Sending): Promise<void> {
    if (closed) throw new ProtocolError("closed", "The session is closed. Resume it to go on.");
    if (session.standing.inputIds.has(id)) return;
    if (text.length > MOST_MEGABYTES * 2 ** 20)
      throw new UsageError(`The message is over ${MOST_MEGABYTES} MB. Save it to a file, and name that.`);
    if (!running && persona?.refresh()) await reloadSettings();
    // A missing key is found before anything is logged.
    if (!quiet) await model();
    const input: Input = { source, text, attachments, parts: [] };
    await runAll(registry.hooks.onInput, input);
    const content = [...input.parts, ...(input.text.trim() ? [textPart(input.text)] : [])];
    if (content.length === 0) throw new UserError("The message is empty.");
    if (quiet) return void session.append({ type: "message.added", source, parts: content, inputId: id });
    session.append({ type: "input.queued", id, source, parts: content });
    await wake();
  }

  async function wake(): Promise<void> {
    const chosen = await model();
    if (running || closed || (session.standing.inbox.size === 0 && !session.standing.turn)) return;
    const [logged, { thinking, profile }] = [session.standing.choices, settings.current];
    if (profile !== (logged.profile ?? "build")) session.append({ type: "session.configured", profile });
    if (logged.model !== chosen.name || (thinking && logged.thinking !== thinking))
      session.append({ type: "session.configured", model: chosen.name, thinking });
    running = startTurn(engine, chosen);
    void running.ended
      .finally(() => (running = undefined))
      // Input can arrive while a turn is winding up. After an interruption or a failure, it waits for the user.
      .then(({ outcome }) => (outcome === "done" || outcome === "blocked" ? inLine(wake) : undefined))
      .catch((error: unknown) => session.reportFailure(messageOf(error)));
  }

  /** Deals with what the log left open. With `carryOn`, a turn that a crash cut short goes on, and so does waiting input. */
  async function takeUp(carryOn: boolean): Promise<void> {
    if ((await isUsable()) && carryOn) await inLine(wake);
    else recover(engine);
  }

  /** Keeps the session in memory until the function that it returns is called. */
  function use(): () => void {
    const user = {};
    users.add(user);
    return () => void users.delete(user);
  }

  /** An interruption also stops input that is still on its way in, as through a slow hook. */
  function send(sending: Sending): Promise<void> {
    const [before, letGo] = [interruptions, use()];
    return inLine(async () => {
      await queue(sending);
      if (interruptions !== before) running?.turn.abort({ outcome: "interrupted" });
    }).finally(letGo);
  }

  async function interrupt(ending: Ending = { outcome: "interrupted" }): Promise<void> {
    interruptions++;
    running?.turn.abort(ending);
    for (const controller of commands.keys()) controller.abort();
    questions.dismissAll();
    await Promise.allSettled([running?.ended, children.close(), ...commands.values()]);
  }

  async function configure({ ...choices }: Choices): Promise<void> {
    await runAll(registry.hooks.onChoices, choices);
    const chosen = choices.model === undefined ? undefined : await model(choices.model);
    const changes = Object.entries({ ...choices, model: chosen?.name }).filter(([, value]) => value !== undefined);
    const changed: Choices = Object.fromEntries(changes);
    settings.choose(changed);
    if (chosen && running) running.turn.model = chosen;
    session.append({ type: "session.configured", ...changed });
    if (changed.title) saveTitle(services.places.home, session.id, session.clean(changed.title));
  }

  async function reloadSettings(): Promise<void> {
    await settings.reload();
    await runAll(registry.hooks.onSettings);
    models.clear();
    await isUsable();
  }

  async function runCommand(name: string, argument: string): Promise<CommandResult> {
    const known = commandsIn(registry);
    const command = known.get(name);
    if (!command) {
      const { didYouMean } = await import("../base/nearest.ts");
      throw new ProtocolError("invalidParams", `There is no command /${name}.${didYouMean(name, known.keys(), "/")}`);
    }
    if (!command.run)
      return inLine(() => queue({ source: "user", text: `/${name} ${argument}`.trimEnd() })).then(toResult);
    const controller = new AbortController();
    const run = async () => {
      if (command.needsIdle && running)
        throw new ProtocolError("busy", `/${name} cannot run while the agent works. Interrupt it first.`);
      return toResult(await command.run?.(argument, controller.signal));
    };
    const result = command.needsIdle ? inLine(run) : run();
    commands.set(controller, result);
    return result.finally(() => commands.delete(controller));
  }

  function status(): SessionStatus {
    const { model: named, thinking, permission, profile, theme } = settings.current;
    const opened = running?.turn.model ?? models.get(named);
    return {
      id: session.id,
      path: session.path,
      workspace: services.places.workspace,
      seq: session.seq,
      running: running !== undefined,
      model: opened?.name ?? named ?? null,
      window: opened?.facts.window ?? null,
      thinking: thinking ?? null,
      permission,
      profile,
      theme: theme ?? null,
      sandbox: services.exec.kind ?? "unknown",
      contextTokens: session.tokens,
      wantsTrust: settings.config.pending.length > 0,
      warnings: [...warnings, ...settings.config.warnings],
      ...session.standing.spent,
    };
  }

  return {
    engine,
    services,
    children,
    model,
    status,
    configure,
    interrupt,
    takeUp,
    use,
    inUse: () => running !== undefined || commands.size > 0 || users.size > 0,
    runCommand,
    questions,
    answer: questions.answer,
    send,
    reloadSettings,
    /** Settles once no turn is running. */
    async idle(): Promise<void> {
      while (running) await running.ended.catch(() => {});
    },
    close: once(async () => {
      closed = true;
      await interrupt();
      await Promise.allSettled(registry.hooks.onClose.map(async (hook) => hook()));
      await Promise.all([release(), session.close()]);
    }),
  };
}

export function toResult(output: CommandOutput): CommandResult {
  if (!output) return { views: [] };
  if (typeof output === "string") return { views: [{ type: "text", text: output }] };
  return "views" in output ? output : { views: [output].flat() };
}
