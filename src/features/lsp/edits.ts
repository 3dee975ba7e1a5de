// Gives the model the errors that its edits cause: with the edit if the server is quick, and else as a notice.
import { relative } from "node:path";
import type { Diagnostic } from "vscode-languageserver-protocol";
import { steadyNow } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { isWithin } from "../../base/files.ts";
import { firstFew, oneLine } from "../../base/text.ts";
import { within } from "../../base/wait.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Disposer } from "../../plugin/services.ts";
import { textPart } from "../../protocol/parts.ts";
import type { Spec } from "./config.ts";
import type { Pool } from "./pool.ts";
import type { Server, Texts } from "./server.ts";
import { linesOf } from "./symbols.ts";

const WAIT_WITH_EDIT_MS = 2000;
const WAIT_AT_TURN_END_MS = 5000;
/** An edit can break other files. So many of those that the model has read or changed lately are checked too. */
const MOST_RECENT = 8;
const MOST_SHOWN = 15;
/** Packages land in ignored folders, where changes are not looked for. */
const INSTALLS = /\b(npm|pnpm|yarn|bun|pip3?|uv|poetry)( pip)? (install|i|ci|add|sync)\b/;

type Comparison = Awaited<ReturnType<Server["compare"]>>;

/** Edits whose errors the model has not heard of yet. */
interface Debt {
  /** The files as they were before the first of those edits. */
  earlier: Texts;
  running?: Promise<void>;
  result?: Comparison;
}

/** Errors move with the lines around them, so they are matched by their words: first on a line that reads the same. */
export function newErrors(before: Diagnostic[], after: Diagnostic[], texts: [string, string]): Diagnostic[] {
  const [old, now] = [linesOf(texts[0]), linesOf(texts[1])];
  const words = ({ code, message }: Diagnostic) => JSON.stringify([code, message]);
  const placed = (lines: string[]) => (error: Diagnostic) => words(error) + lines[error.range.start.line]?.trim();
  return without(
    without(after, placed(now), before.map(placed(old))),
    words,
    without(before, placed(old), after.map(placed(now))).map(words),
  );
}

/** Leaves out one error for each key. */
function without(errors: Diagnostic[], keyOf: (error: Diagnostic) => string, keys: string[]): Diagnostic[] {
  const left = new Map<string, number>();
  for (const key of keys) left.set(key, (left.get(key) ?? 0) + 1);
  return errors.filter((error) => {
    const key = keyOf(error);
    return left.set(key, (left.get(key) ?? 0) - 1).get(key)! < 0;
  });
}

export function watchEdits(api: PluginApi, pool: Pool): Disposer[] {
  const { workspace } = api.places;
  const debts = new Map<Spec, Debt>();
  const warned = new Set<string>();
  let recent: string[] = [];

  function fail(spec: Spec, error: unknown): void {
    debts.delete(spec);
    if (!warned.has(spec.name)) api.note(`Edits are not checked. ${messageOf(error)}`, { level: "warning" });
    warned.add(spec.name);
  }

  /** Resolves once the server is started, which may take an answer from the user. The check itself goes on. */
  async function check(spec: Spec, debt: Debt, signal: AbortSignal): Promise<void> {
    const server = await pool.serverOf(spec, signal);
    const paths = [...new Set([...debt.earlier.keys(), ...recent.filter((path) => pool.specFor(path) === spec)])];
    debt.result = undefined;
    debt.running = server
      .compare(paths, new Map(debt.earlier))
      .then(
        (result) => void (debt.result = result),
        (error: unknown) => void (server.isStopped() || fail(spec, error)),
      )
      .finally(() => (debt.running = undefined));
  }

  /** Waits up to `ms` for a result that holds for the files as they are now. One that is out of date is made again. */
  async function settle(spec: Spec, debt: Debt, ms: number, signal: AbortSignal): Promise<string[]> {
    let deadline: number | undefined;
    while (debts.has(spec) && !signal.aborted) {
      const { result, earlier } = debt;
      if (result && [...earlier.keys()].every((path) => result.after.has(path)) && (await result.isCurrent())) {
        debts.delete(spec);
        return describe(result, earlier);
      }
      if (!debt.running) await check(spec, debt, signal);
      const left = (deadline ??= steadyNow() + ms) - steadyNow();
      if (left <= 0) break;
      await within(left, debt.running ?? Promise.resolve(), signal);
    }
    return [];
  }

  const describe = ({ before, after, texts }: Comparison, earlier: Texts) =>
    [...after]
      .filter(([path]) => api.gate.mayRead(path))
      .flatMap(([path, errors]) => {
        const text = texts.get(path) ?? "";
        return newErrors(before.get(path)!, errors, [earlier.get(path) ?? text, text]).map(({ range, message }) => {
          const words = typeof message === "string" ? message : message.value;
          return `${relative(workspace, path)}:${range.start.line + 1}: ${oneLine(words, 400)}`;
        });
      });

  async function collect(waitFor: (debt: Debt) => number, signal: AbortSignal): Promise<string> {
    const settling = [...debts].map(([spec, debt]) =>
      settle(spec, debt, waitFor(debt), signal).catch((error: unknown) => (fail(spec, error), [])),
    );
    return firstFew((await Promise.all(settling)).flat(), MOST_SHOWN).join("\n");
  }

  async function notify(ms: number, signal: AbortSignal): Promise<boolean> {
    const errors = await collect(() => ms, signal);
    if (errors) api.tell(`New errors since your recent edits:\n${errors}`);
    return Boolean(errors);
  }

  return [
    api.on("aroundTool", async ({ effects }, next, { signal }) => {
      const paths = effects.flatMap((effect) => ("path" in effect ? effect.path : []));
      const served = paths.filter((path) => isWithin(path, workspace) && pool.specFor(path));
      recent = [...new Set([...served, ...recent])].slice(0, MOST_RECENT);
      const writes = effects.some(({ kind }) => kind === "write");
      const before = writes ? served.map((path) => [path, pool.textOf(path)] as const) : [];

      const result = await next().finally(() => {
        if (writes) pool.suspect(paths);
        if (effects.some(({ kind }) => kind === "run" || kind === "external") || effects.length === 0) pool.suspect();
        if (effects.some((effect) => effect.kind === "run" && INSTALLS.test(effect.command))) void pool.close();
      });

      const changed = before.filter(([path, text]) => text !== pool.textOf(path));
      if (changed.length === 0) return result;
      for (const [path, text = ""] of changed) {
        const spec = pool.specFor(path)!;
        if (!debts.has(spec)) debts.set(spec, { earlier: new Map() });
        const { earlier } = debts.get(spec)!;
        if (!earlier.has(path)) earlier.set(path, text);
      }
      // A server that is still busy with an earlier edit is too slow to wait for.
      const errors = await collect(({ running }) => (running ? 0 : WAIT_WITH_EDIT_MS), signal);
      if (!errors) return result;
      const { content } = result;
      const news = `New errors:\n${errors}`;
      return { ...result, content: typeof content === "string" ? `${content}\n${news}` : [...content, textPart(news)] };
    }),
    api.on("beforeStep", async ({ signal }) => void (await notify(0, signal))),
    api.on("beforeTurnEnd", async (_, { signal }) =>
      (await notify(WAIT_AT_TURN_END_MS, signal)) ? "continue" : undefined,
    ),
    // Between turns, the user changes files.
    api.on("onInput", () => pool.suspect()),
  ];
}
