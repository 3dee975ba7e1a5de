import { parse, TomlError } from "smol-toml";
import { UsageError } from "../base/errors.ts";
import type { Table } from "./layers.ts";

export function parseToml(text: string, file: string): Table {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The parser's message goes on to quote the file, which may hold a key.
    const fault = error.message.split("\n", 1)[0]!.replace("Invalid TOML document: ", "");
    const line = text.split("\n")[error.line - 1] ?? "";
    const hint = /=\s*(?!true|false)[a-z~/$“‘]/i.test(line) ? ' Text needs straight quotes: key = "text".' : "";
    throw new UsageError(`${file}:${error.line}: This is not valid TOML: ${fault}.${hint}`);
  }
}
