// What plugins have registered for one session.
import type { Provider } from "../plugin/model.ts";
import type { Command, ContextSource, Hooks } from "../plugin/plugin.ts";
import type { Disposer } from "../plugin/services.ts";
import type { Tool } from "../plugin/tool.ts";

export interface Registry {
  tools: Tool[];
  commands: Command[];
  contexts: ContextSource[];
  providers: Provider[];
  hooks: { [Name in keyof Hooks]: Hooks[Name][] };
}

export const emptyRegistry = (): Registry => ({
  tools: [],
  commands: [],
  contexts: [],
  providers: [],
  hooks: {
    onChoices: [],
    readOnly: [],
    onInput: [],
    hideTool: [],
    onEpoch: [],
    routeCall: [],
    beforeStep: [],
    duringStep: [],
    watchReply: [],
    afterReply: [],
    onModelError: [],
    authorize: [],
    aroundTool: [],
    beforeTurnEnd: [],
    afterTurn: [],
    diagnose: [],
    onSettings: [],
    onClose: [],
  },
});

export function register<Entry>(list: Entry[], entry: Entry): Disposer {
  list.push(entry);
  return () => {
    if (list.includes(entry)) list.splice(list.indexOf(entry), 1);
  };
}

/** One entry for each name: the one registered last. */
export const byName = <Entry extends { name: string }>(list: Entry[]): Map<string, Entry> =>
  new Map(list.map((entry) => [entry.name, entry]));

/** A command that is only listed never replaces one that runs. */
export const commandsIn = ({ commands }: Registry): Map<string, Command> =>
  byName(commands.filter(({ name, run }) => run || !commands.some((other) => other.name === name && other.run)));

export const isHidden = ({ hooks }: Registry, tool: Tool): boolean => hooks.hideTool.some((hides) => hides(tool));

/** Runs hooks in order until one gives an answer. */
export async function firstAnswer<Args extends unknown[], Answer>(
  hooks: ((...args: Args) => Answer | void | Promise<Answer | void>)[],
  ...args: Args
): Promise<Answer | undefined> {
  for (const hook of hooks.slice()) {
    const answer = await hook(...args);
    if (answer) return answer;
  }
}

export async function runAll<Args extends unknown[]>(
  hooks: ((...args: Args) => unknown)[],
  ...args: Args
): Promise<void> {
  for (const hook of hooks.slice()) await hook(...args);
}
