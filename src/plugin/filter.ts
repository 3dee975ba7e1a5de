// Runs a program that takes standard input and whose two outputs mean different things, as hooks and lamps do.
import { randomId } from "../base/ids.ts";
import { shellQuote } from "../base/text.ts";
import type { Exec, RunRequest } from "./services.ts";

const MOST_BYTES = 2 ** 20;
const MOST_ERROR_BYTES = 9000;
const LONGEST_SECONDS = 86_400;

type Filter = Omit<RunRequest, "input" | "onOutput"> & { input: string; seconds: number };

/** Keeps the first megabyte of standard output and the end of standard error. A null `exitCode` means that it was stopped. */
export async function runFilter(exec: Exec, { command, input, seconds, signal, ...request }: Filter) {
  // The shell does the plumbing: a run with pipes of its own would start a new sandbox for every hook.
  const mark = randomId() + randomId();
  const script = [
    `_main() { printf '%s\\n' ${shellQuote(input)} 2>&- | (eval ${shellQuote(command)}) 3>&-; }`,
    `{ _said=$(_main 2>&1 >&3 | tail -c ${MOST_ERROR_BYTES}; exit "\${PIPESTATUS[0]}"); } 3>&1`,
    `_code=$?; printf ${mark}%s "$_said"; exit $_code`,
  ].join("; ");
  const first: Buffer[] = [];
  let last = Buffer.alloc(0);
  let size = 0;
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), Math.min(seconds, LONGEST_SECONDS) * 1000);
  const result = await exec
    .run({
      ...request,
      command: script,
      signal: AbortSignal.any([timeout.signal, ...(signal ? [signal] : [])]),
      onOutput(chunk) {
        if (size < MOST_BYTES) first.push(chunk);
        size += chunk.length;
        last = Buffer.concat([last, chunk]).subarray(-MOST_ERROR_BYTES - mark.length);
      },
    })
    .finally(() => clearTimeout(timer));
  const stdout = Buffer.concat(first).toString().split(mark)[0]!.trim();
  return { ...result, stdout, stderr: last.toString().split(mark)[1]?.trim() ?? "", cut: size > MOST_BYTES };
}
