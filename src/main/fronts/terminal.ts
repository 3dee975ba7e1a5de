import { UsageError } from "../../base/errors.ts";
import type { Params } from "../../protocol/methods.ts";
import type { RunFlags } from "../commands/run.ts";

export async function runTerminal(_words: string, _params: Params<"session.open">, _flags: RunFlags): Promise<number> {
  throw new UsageError("This build has no terminal UI. Use snaffle -p PROMPT.");
}
