// A file that the user mentions as @path is read for the model, by the `read` tool and so within the gate's rules.
import { existsSync, statSync } from "node:fs";
import { attempt } from "../../base/attempt.ts";
import { absolute, isWithin, locate } from "../../base/files.ts";
import { isLean } from "../../plugin/lean.ts";
import type { PluginApi, Turn } from "../../plugin/plugin.ts";
import { textOf, textPart, toParts } from "../../protocol/parts.ts";

const MENTION = /(?<=^|[\s(])@(?:"([^"\n]{1,1000})"|(\S{1,1000}))/g;
const MOST_FILES = 20;
const FILE_NAME = /(?<![\w./@-])[\w./-]{1,200}\.\w{1,10}\b/g;
const MOST_NAMES = 50;

/** A small model edits a file that it has not read, and makes up its text. So it is shown the short ones that the user names. */
async function namedFiles({ places, gate }: PluginApi, { model }: Turn, words: string): Promise<string[]> {
  const files = [...new Set(words.match(FILE_NAME))].slice(0, MOST_NAMES).flatMap((name) => {
    const path = attempt(() => locate(name, places));
    const stats = path && isWithin(path, places.workspace) && attempt(() => statSync(path));
    return stats && stats.isFile() ? { name, path, size: stats.size } : [];
  });
  if (files.length > 0) await gate.warm();
  let room = model.facts.window / 2;
  return files.flatMap(({ name, path, size }) => {
    if (size > room || !gate.mayRead(path)) return [];
    room -= size;
    return name;
  });
}

export async function attachMentions(api: PluginApi, turn: Turn, words: string): Promise<void> {
  // A name is taken as it stands before it is taken to end a sentence. One that is no file, such as @types/node, is just a word.
  const mentioned = [...words.matchAll(MENTION)].flatMap(
    ([, quoted, bare = ""]) =>
      [quoted ?? bare, bare.replace(/[.,;:!?)'"]+$/, "")].find(
        (path) => /[^./]/.test(path) && existsSync(absolute(path, api.places)),
      ) ?? [],
  );
  const canRead =
    isLean(api.settings, turn.model) && api.tools().some((tool) => tool.name === "read" && !api.isHidden(tool));
  const named = canRead && !api.settings.bare ? await namedFiles(api, turn, words) : [];
  const paths = [...new Set([...mentioned, ...named])];
  for (const path of paths.slice(0, MOST_FILES)) {
    const { content, isError, denial } = await api.callTool("read", { file_path: absolute(path, api.places) }, turn);
    if (turn.signal.aborted) return;
    const parts = toParts(content);
    api.tell([
      textPart(`<notice>The result of reading ${mentioned.includes(path) ? "@" : ""}${path}:</notice>`),
      ...parts,
    ]);
    if (isError) api.note(`@${path} was not attached: ${denial?.reason ?? textOf(parts)}`, { level: "warning" });
    else api.note(`Attached ${path}`);
  }
  if (paths.length > MOST_FILES)
    api.note(`Only the first ${MOST_FILES} mentioned files were attached.`, { level: "warning" });
}
