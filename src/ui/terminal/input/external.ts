// Ctrl+G: the draft in the user's own editor.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../base/errors.ts";
import { readText } from "../../../base/files.ts";
import { randomId } from "../../../base/ids.ts";

/** The file lies in the home, where no command of the agent's can read or change it. */
export async function editExternally(home: string, text: string): Promise<string> {
  const editor = process.env.VISUAL || process.env.EDITOR || "vi";
  const path = join(home, `draft-${randomId()}.md`);
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeFileSync(path, text, { mode: 0o600 });
  try {
    // As git does, so that $EDITOR may hold arguments.
    const [code] = await once(spawn("/bin/sh", ["-c", `${editor} "$@"`, "sh", path], { stdio: "inherit" }), "exit");
    if (code !== 0)
      throw new UserError(`${editor} failed, so the draft is unchanged. $VISUAL or $EDITOR names the editor.`);
    return readText(path)?.replace(/\r?\n$/, "") ?? text;
  } finally {
    rmSync(path, { force: true });
  }
}
