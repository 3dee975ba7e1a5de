import type { Subcommand } from "./cli.ts";
import { SUBCOMMANDS } from "./subcommands.ts";

function section(title: string, rows: [string, string][]): string[] {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.length === 0
    ? []
    : [`${title}:\n${rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`.trimEnd()).join("\n")}`];
}

export function helpText({ usage, flags, examples = [] }: Subcommand, isRoot: boolean): string {
  const flagRows = Object.entries(flags).map(([name, { short, value, help }]): [string, string] => [
    `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}`,
    help,
  ]);
  return [
    ...section(
      "Usage",
      Object.entries(usage).map(([form, does]) => [`snaffle ${form}`, does]),
    ),
    ...section("Commands", isRoot ? Object.entries(SUBCOMMANDS).map(([name, { summary }]) => [name, summary]) : []),
    ...section("Flags", flagRows),
    ...section(
      "Examples",
      examples.map((example) => [example, ""]),
    ),
  ].join("\n\n");
}
