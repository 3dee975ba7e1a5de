// JSON as people write it, with comments and trailing commas.
import {
  applyEdits,
  findNodeAtLocation,
  modify,
  parse,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser/lib/esm/main.js";
import { UsageError } from "./errors.ts";

const lineAt = (text: string, offset: number) => text.slice(0, offset).split("\n").length;

export function parseJsonc(text: string, file: string): unknown {
  const errors: ParseError[] = [];
  let value: unknown;
  try {
    value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw new UsageError(`${file}: This JSON is nested too deeply to read.`);
  }
  if (!errors[0]) return value;
  const fault = printParseErrorCode(errors[0].error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  throw new UsageError(`${file}:${lineAt(text, errors[0].offset)}: This is not valid JSON: ${fault}.`);
}

/** The text with one value set, or removed if it is `undefined`. The rest stays as it was written. */
export const withValue = (text: string, path: string[], value: unknown): string =>
  applyEdits(text, modify(text, path, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));

export const lineOf = (text: string, path: string[]): number =>
  lineAt(text, findNodeAtLocation(parseTree(text)!, path)?.offset ?? 0);
