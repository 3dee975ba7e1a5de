import { UserError } from "../base/errors.ts";

export const ERROR_CODES = {
  parse: -32700,
  invalidRequest: -32600,
  noSuchMethod: -32601,
  invalidParams: -32602,
  internal: -32603,
  /** A refusal that has no code of its own. Its message says what to do. */
  refused: -32000,
  unauthorized: -32001,
  noSuchSession: -32010,
  closed: -32011,
  busy: -32012,
  noProvider: -32020,
  compactionFailed: -32021,
} as const;

/** A refusal with one of the protocol's codes. */
export class ProtocolError extends UserError {
  readonly code: number;

  constructor(kind: keyof typeof ERROR_CODES | number, message: string) {
    super(message);
    this.code = typeof kind === "number" ? kind : ERROR_CODES[kind];
  }
}
