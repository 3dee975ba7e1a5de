// `snaffle/testing`
export { bash, call, edit, read, write } from "./script.ts";
export { type ScriptedModel, scriptedModel, type ScriptOptions } from "./server.ts";
export type { Block, ScriptedCall, ScriptedFailure, ScriptedReply, SeenRequest, Step } from "./types.ts";
