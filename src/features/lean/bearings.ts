// A model with a tiny window makes up the names of files sooner than look for them. So it is shown them first.
import type { PluginApi, Turn } from "../../plugin/plugin.ts";
import { textOf, toParts } from "../../protocol/parts.ts";

const MOST_NAMES = 40;

export async function listWorkspace(api: PluginApi, turn: Turn): Promise<void> {
  async function ask(name: string, args: object): Promise<string> {
    if (!api.tools().some((tool) => tool.name === name && !api.isHidden(tool))) return "";
    const { content, isError } = await api.callTool(name, args, turn);
    return isError ? "" : textOf(toParts(content));
  }

  const files = await ask("find", { pattern: "*", head_limit: MOST_NAMES });
  // Of a larger project, the top folder says more than a few of its files.
  const names =
    files.split("\n").length > MOST_NAMES ? await ask("read", { file_path: ".", limit: MOST_NAMES }) : files;
  if (names && names !== "No matches.") api.tell(`The workspace holds:\n${names}`);
}
