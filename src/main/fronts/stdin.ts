import { fstatSync } from "node:fs";
import { readAtMost } from "../../base/bytes.ts";
import { UsageError } from "../../base/errors.ts";

const MOST_MEGABYTES = 16;
const PATIENCE_MS = 2000;

/** What is piped or redirected into the command. */
export async function readPipedInput(hasPrompt: boolean): Promise<string> {
  const source = fstatSync(0);
  if (source.isCharacterDevice()) return "";
  const silence = setTimeout(() => {
    // A program that spawns us often leaves a socket open and never writes to it. A shell's pipe may only be slow.
    const giveUp = hasPrompt && source.isSocket();
    process.stderr.write(
      giveUp
        ? "Nothing came on standard input, so it is left out.\n"
        : "Waiting for standard input. To run without it, add </dev/null.\n",
    );
    if (giveUp) process.stdin.push(null);
  }, PATIENCE_MS);

  process.stdin.once("readable", () => clearTimeout(silence));
  const bytes = await readAtMost(process.stdin, MOST_MEGABYTES * 2 ** 20);
  clearTimeout(silence);
  if (bytes) return new TextDecoder().decode(bytes);
  throw new UsageError(`The piped input is over ${MOST_MEGABYTES} MB. Save it to a file, and name that in the prompt.`);
}
