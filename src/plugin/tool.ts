import type { Static, TSchema } from "typebox";
import type { Part } from "../protocol/content.ts";
import type { Denial } from "../protocol/events.ts";
import type { View } from "../protocol/views.ts";
import type { Model } from "./model.ts";

/** What a call would do. The gate decides on these, never on a tool's name. Paths are absolute, with links resolved. */
export type Effect =
  | { kind: "read"; path: string }
  | { kind: "write"; path: string }
  | { kind: "run"; command: string; cwd: string; unsandboxed: boolean }
  | { kind: "network"; host: string; port?: number }
  /** Calls a program that the gate cannot see into, such as an MCP server's tool. */
  | { kind: "external"; name: string; readOnly: boolean }
  /** Gives the agent new code or instructions, such as a plugin or a skill. */
  | { kind: "extend"; what: string };

export interface ToolResult {
  /** For the model. */
  content: string | Part[];
  /** For people. Without one, fronts show the content. */
  view?: View;
  isError?: boolean;
  /** The call was refused, which makes the turn's outcome `blocked`. */
  denial?: Denial;
  /** Compaction leaves it word for word. Of the results that give the same name, such as "plan", only the latest is kept. */
  keep?: true | string;
}

export interface ToolContext {
  callId: string;
  signal: AbortSignal;
  /** What the gate judged. */
  effects: Effect[];
  /** The gate has let this call's command out of the sandbox. */
  unsandboxed: boolean;
  /** Shows output to people while the tool runs. */
  progress(text: string): void;
}

export interface Tool<Input extends TSchema = TSchema> {
  name: string;
  description: string;
  /** A JSON Schema. Arguments are checked against it before any other member sees them. */
  input: Input;
  /** Arguments that it honours without spending tokens on them in `input`. Nothing checks their values. */
  alsoTakes?: string[];
  /** Left out, every model is offered the tool. */
  offeredTo?(model: Model): boolean;
  /** Running it twice does no harm, so a call that was waiting for an answer when snaffle crashed may ask again. */
  repeatable?: boolean;
  /** What the call is about, such as its path or command, for cards and receipts. */
  target?(args: Static<Input>): string;
  /** Calls that only read run side by side. One with no effects runs alone, unasked. */
  effects(args: Static<Input>): Effect[] | Promise<Effect[]>;
  /** What an approval shows, such as the diff that the call would make. */
  preview?(args: Static<Input>): View | Promise<View>;
  /** A thrown error goes back to the model as a failed result. */
  run(args: Static<Input>, context: ToolContext): string | ToolResult | Promise<string | ToolResult>;
}

/** A call whose arguments are valid. */
export interface Call {
  id: string;
  tool: Tool;
  args: unknown;
  target: string;
  effects: Effect[];
}

export const onlyReads = ({ effects }: Call): boolean =>
  effects.length > 0 && effects.every(({ kind }) => kind === "read" || kind === "network");

export const INNER_CALL = "inner_";
/** A plugin made the call, so the model does not see its result. */
export const isInner = (callId: string): boolean => callId.startsWith(INNER_CALL);

/** Infers the type of a tool's arguments from its schema. */
export const defineTool = <Input extends TSchema>(tool: Tool<Input>): Tool<Input> => tool;
