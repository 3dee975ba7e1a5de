import type { ScriptedCall, ScriptedFailure, ScriptedReply, SeenRequest, Step } from "./types.ts";

export const call = (name: string, args: object | string = {}): ScriptedCall => ({ name, args });

export const bash = (command: string, more?: object): ScriptedCall => call("bash", { command, ...more });
export const read = (file_path: string, more?: object): ScriptedCall => call("read", { file_path, ...more });
export const write = (file_path: string, content: string): ScriptedCall => call("write", { file_path, content });
export const edit = (file_path: string, old_string: string, new_string: string, more?: object): ScriptedCall =>
  call("edit", { file_path, old_string, new_string, ...more });

export async function play(step: Step, request: SeenRequest): Promise<ScriptedReply | ScriptedFailure> {
  const plain = typeof step === "function" ? await step(request) : step;
  if (typeof plain === "string") return { text: plain };
  return Array.isArray(plain) || "name" in plain ? { calls: [plain].flat() } : plain;
}
