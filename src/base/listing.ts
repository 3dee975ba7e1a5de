import { execFile } from "node:child_process";

/** In a tree too large to list, such as a home folder, the part listed so far has to do. */
const LIMITS = { timeout: 3000, maxBuffer: 64 * 2 ** 20 };

/** The files below a folder that are not ignored, relative to it. `more` are flags of ripgrep's. */
export async function listFiles(cwd: string, ...more: string[]): Promise<string[]> {
  const { rgPath } = await import("@vscode/ripgrep");
  const flags = ["--no-config", "--files", "--null", "--no-require-git", ...more];
  return new Promise((done) =>
    execFile(rgPath, flags, { cwd, ...LIMITS }, (_, out) => done(out.split("\0").slice(0, -1))),
  );
}
