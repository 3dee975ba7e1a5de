import { fstatSync } from "node:fs";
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

  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    clearTimeout(silence);
    chunks.push(chunk);
    size += chunk.length;
    if (size > MOST_MEGABYTES * 2 ** 20)
      throw new UsageError(
        `The piped input is over ${MOST_MEGABYTES} MB. Save it to a file, and name that in the prompt.`,
      );
  }
  clearTimeout(silence);
  return new TextDecoder().decode(Buffer.concat(chunks));
}
