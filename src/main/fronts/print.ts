import { UsageError } from "../../base/errors.ts";
import { once } from "../../base/once.ts";
import { readAttachments } from "../../client/attachment.ts";
import { EXIT_CODES, SIGNAL_EXIT_CODES } from "../../client/record.ts";
import type { Params } from "../../protocol/methods.ts";
import { print } from "../../ui/print/print.ts";
import type { RunFlags } from "../commands/run.ts";
import { withSession } from "../local.ts";
import { restOptimisers } from "../tuning.ts";
import { readPipedInput } from "./stdin.ts";

export async function runPrint(words: string, params: Params<"session.open">, flags: RunFlags): Promise<number> {
  const format = flags["output-format"] ?? "text";
  const attachments = readAttachments(flags.image);
  const piped = await readPipedInput(words.trim() !== "");
  const prompt = [words, piped].filter((text) => text.trim()).join("\n\n");
  if (!prompt) throw new UsageError('There is no prompt. Write snaffle -p "what to do", or pipe one in.');

  return withSession(params, async (session, api) => {
    api.on("duringStep", once(restOptimisers));
    let signalled: number | undefined;
    function stop(code: number): void {
      // The first signal stops the turn in good order. A second does not wait for that.
      if (signalled) process.exit(code);
      signalled = code;
      session.call("session.interrupt", {}).catch(() => {});
    }
    for (const [signal, code] of Object.entries(SIGNAL_EXIT_CODES)) process.on(signal, () => stop(code));
    const { outcome } = await print(session, { prompt, attachments, format });
    return signalled ?? EXIT_CODES[outcome];
  });
}
