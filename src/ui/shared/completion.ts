// The list of commands, and what completes a /command or an @path.
import type { SessionClient } from "../../client/session.ts";
import type { CommandSummary } from "../../protocol/methods.ts";
import type { View } from "../../protocol/views.ts";

export interface Completion {
  label: string;
  detail?: string;
  /** Replaces the word. */
  text: string;
  /** Enter on it also sends the line. */
  sends?: boolean;
}

const COMMAND = /^\/[\w:-]*$/;
const MENTION = /(?<=^|[\s(])@(?:"[^"]{0,300}|[^\s"]{0,300})$/;

/** The word to complete, if any. `before` is the line up to the cursor, and `alone` says that the draft holds nothing else. */
export const wordAt = (before: string, alone: boolean): string =>
  alone && COMMAND.test(before) ? before : (MENTION.exec(before.slice(-310))?.[0] ?? "");

export function commandsLike(commands: CommandSummary[], word: string): Completion[] {
  const wanted = word.slice(1).toLowerCase();
  // Enter on a bare slash must change nothing.
  const rank = (name: string) => (name === (wanted || "help") ? 0 : name.startsWith(wanted) ? 1 : 2);
  return commands
    .filter(({ name }) => name.includes(wanted))
    .sort((a, b) => rank(a.name) - rank(b.name))
    .map(({ name, description, argument }) => ({
      label: `/${name}`,
      detail: argument ? `${description}  ${argument}` : description,
      text: `/${name} `,
      sends: !argument || argument.startsWith("["),
    }));
}

export async function pathsLike(session: Pick<SessionClient, "call"> | undefined, word: string): Promise<Completion[]> {
  const paths = (await session?.call("workspace.paths", { query: word.replace(/^@"?/, "") })) ?? [];
  return paths.map((path) => {
    // After a folder, completion goes on.
    const [quote, open] = [/\s/.test(path) ? '"' : "", path.endsWith("/")];
    return { label: path, text: `@${quote}${path}${open ? "" : `${quote} `}` };
  });
}

export const byName = (a: CommandSummary, b: CommandSummary): number => (a.name < b.name ? -1 : 1);

export const helpView = (commands: CommandSummary[]): View => ({
  type: "table",
  columns: ["Command", "Does"],
  rows: commands.map(({ name, argument = "", description }) => [`/${name} ${argument}`.trim(), description]),
});
