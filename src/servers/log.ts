// The daemon's own log: one JSON object a line, in files of bounded size.
import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifExists } from "../base/errors.ts";

export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface LogEntry {
  level: LogLevel;
  layer: "daemon" | "rpc" | "http";
  direction?: "in" | "out";
  session?: string;
  text: string;
  ms?: number;
}
export type Log = (entry: LogEntry) => void;

const MOST_BYTES = 10 * 2 ** 20;
const OLD_FILES = 3;

/** The current file is 0, and older ones count up. */
export const daemonLogPath = (home: string, age = 0): string =>
  join(home, "logs", age === 0 ? "daemon.log" : `daemon.${age}.log`);

export function openLog(home: string, least: LogLevel, mostBytes = MOST_BYTES): Log {
  mkdirSync(dirname(daemonLogPath(home)), { recursive: true, mode: 0o700 });
  let file = openSync(daemonLogPath(home), "a", 0o600);
  let { size } = fstatSync(file);

  function rotate(): void {
    for (let age = OLD_FILES; age > 0; age--)
      ifExists(() => renameSync(daemonLogPath(home, age - 1), daemonLogPath(home, age)));
    const old = file;
    file = openSync(daemonLogPath(home), "a", 0o600);
    size = 0;
    closeSync(old);
  }

  return (entry) => {
    if (LOG_LEVELS.indexOf(entry.level) < LOG_LEVELS.indexOf(least)) return;
    const line = `${JSON.stringify({ at: Date.now(), ...entry })}\n`;
    try {
      if (size >= mostBytes) rotate();
      appendFileSync(file, line);
      size += line.length;
    } catch {
      // A full disk is reported by the sessions that it stops. It must not stop the daemon from saying so.
    }
  };
}
