import { UsageError } from "../../base/errors.ts";
import { formatDay } from "../../base/format.ts";
import { placesFor } from "../../config/places.ts";
import { reportOn, reportViews, spendingRecord } from "../../features/usage/report.ts";
import { viewText } from "../../ui/print/view.ts";
import { defineSubcommand, JSON_FLAG } from "../cli.ts";
import { printJson, printLine } from "../output.ts";
import { readRows } from "../spending.ts";

const DAY_MS = 86_400_000;

function firstDay(since: string): string {
  const days = /^([1-9]\d{0,3})d$/.exec(since)?.[1];
  if (days) return formatDay(Date.now() - (Number(days) - 1) * DAY_MS);
  if (formatDay(Date.parse(`${since}T12:00`) || 0) === since) return since;
  throw new UsageError(`--since takes a date such as ${formatDay(Date.now())}, or days such as 7d, not "${since}".`);
}

export default defineSubcommand({
  usage: { usage: "Tokens, cost and cache hits of every session, and why the cache missed" },
  flags: {
    by: {
      type: "string",
      value: "GROUP",
      choices: ["day", "model", "session"],
      help: "day (the default), model or session",
    },
    since: { type: "string", value: "WHEN", help: "From a date such as 2027-01-31, or the last days, such as 7d" },
    json: JSON_FLAG,
  },
  examples: ["snaffle usage --since 7d", "snaffle usage --by model --json"],
  run(_, { by = "day", ...flags }) {
    const since = flags.since === undefined ? "" : firstDay(flags.since);
    const rows = readRows(placesFor(".", process.env).home)
      .filter(({ day }) => day >= since)
      .sort((a, b) => Number(a.day > b.day) - Number(a.day < b.day));
    const report = reportOn(rows, (row) => row[by]);
    if (flags.json) {
      const groups = report.groups.map(([name, spending]) => ({ [by]: name, ...spendingRecord(spending) }));
      return printJson({ groups, total: spendingRecord(report.total) });
    }
    if (rows.length === 0)
      return printLine(since ? `Nothing has been spent since ${since}.` : "Nothing has been spent yet.");
    printLine(reportViews(report, by.toUpperCase()).map(viewText).join("\n\n"));
  },
});
