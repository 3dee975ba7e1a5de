// A file that the user mentions as @path is read for the model, by the `read` tool and so within the gate's rules.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { PluginApi, Turn } from "../../plugin/plugin.ts";
import { textOf, textPart, toParts } from "../../protocol/parts.ts";

const MENTION = /(?<=^|[\s(])@(?:"([^"\n]{1,1000})"|(\S{1,1000}))/g;
const MOST_FILES = 20;

export async function attachMentions(api: PluginApi, turn: Turn, words: string): Promise<void> {
  const locate = (path: string) =>
    resolve(
      api.places.workspace,
      path.replace(/^~(?=\/)/, () => api.places.userHome),
    );
  // A name is taken as it stands before it is taken to end a sentence. One that is no file, such as @types/node, is just a word.
  const mentioned = [...words.matchAll(MENTION)].flatMap(
    ([, quoted, bare = ""]) =>
      [quoted ?? bare, bare.replace(/[.,;:!?)'"]+$/, "")].find(
        (path) => /[^./]/.test(path) && existsSync(locate(path)),
      ) ?? [],
  );
  const paths = [...new Set(mentioned)];
  for (const path of paths.slice(0, MOST_FILES)) {
    const { content, isError, denial } = await api.callTool("read", { file_path: locate(path) }, turn);
    if (turn.signal.aborted) return;
    const parts = toParts(content);
    api.tell([textPart(`<notice>The result of reading @${path}:</notice>`), ...parts]);
    if (isError) api.note(`@${path} was not attached: ${denial?.reason ?? textOf(parts)}`, { level: "warning" });
    else api.note(`Attached ${path}`);
  }
  if (paths.length > MOST_FILES)
    api.note(`Only the first ${MOST_FILES} mentioned files were attached.`, { level: "warning" });
}
