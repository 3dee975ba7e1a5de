// What passes between snaffle and the thread that runs a script.
import type { MessagePort } from "node:worker_threads";

export interface Start {
  code: string;
  tools: string[];
  /** The answer to a call comes here, and then `bell` rings. */
  answers: MessagePort;
  bell: Int32Array;
}

export type Report =
  | { type: "call"; name: string; args: string }
  | { type: "print"; text: string }
  | { type: "end"; error?: string };

export interface Answer {
  text: string;
  isError: boolean;
}
