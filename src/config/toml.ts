import { parse, TomlError } from "smol-toml";
import { UsageError } from "../base/errors.ts";
import type { Table } from "./layers.ts";

export function parseToml(text: string, file: string): Table {
  try {
    // No setting is a date. Left as an object, one would pass for an empty table.
    return JSON.parse(JSON.stringify(parse(text))) as Table;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The parser's message goes on to quote the file, which may hold a key.
    const fault = error.message.split("\n", 1)[0]!.replace("Invalid TOML document: ", "");
    const line = text.split("\n")[error.line - 1] ?? "";
    const odd = /[\u00a0\u2000-\u200b\u3000]/.test(line) && " The line has an unusual space in it: type it again.";
    const hint = /=\s*(?!true|false)[a-z~/$“‘]/i.test(line) ? ' Text needs straight quotes: key = "text".' : "";
    const long = fault.includes("losslessly") && ' Put a long id in quotes: "123".';
    throw new UsageError(`${file}:${error.line}: This is not valid TOML: ${fault}.${odd || long || hint}`);
  }
}
