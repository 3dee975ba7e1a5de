import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { readPipedInput } from "./fronts/stdin.ts";

/** A value that is typed hidden or piped in. Gives `undefined` for Ctrl+C or Ctrl+D. */
export function readSecret(prompt: string): Promise<string | undefined> {
  if (!process.stdin.isTTY) return readPipedInput(false);
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({ input: process.stdin, output: nowhere, terminal: true, historySize: 0 });
  process.stderr.write(prompt);
  const typed: string[] = [];
  return new Promise((resolve) => {
    // The lines of a paste come together. Any that were left unread would go to the shell.
    lines.on("line", (line) => typed.push(line) === 1 && setTimeout(() => lines.close(), 50));
    lines.on("close", () => {
      process.stderr.write("\n");
      resolve(typed.length > 0 ? [...typed, lines.line].join("\n") : undefined);
    });
  });
}
