import type { Usage } from "../protocol/content.ts";
import type { TurnReport } from "../protocol/events.ts";
import type { SessionStatus } from "../protocol/methods.ts";
import type { Outcome } from "../protocol/names.ts";

export const EXIT_CODES: Record<Outcome, number> = {
  done: 0,
  error: 1,
  check_failed: 3,
  limit: 4,
  blocked: 5,
  interrupted: 130,
};
export const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

export const usageRecord = (usage: Usage) => ({
  input_tokens: usage.input,
  cache_read_input_tokens: usage.cacheRead,
  cache_creation_input_tokens: usage.cacheWrite,
  output_tokens: usage.output,
});

/** The record that scripts read. Its names are Claude Code's where that has one. */
export function resultRecord(report: TurnReport, { id, path }: SessionStatus) {
  const { usage, check } = report;
  return {
    type: "result",
    outcome: report.outcome,
    is_error: report.outcome !== "done",
    result: report.result,
    reason: report.reason ?? null,
    structured_output: report.structured,
    session_id: id,
    session_path: path,
    num_turns: report.steps,
    duration_ms: report.ms,
    total_cost_usd: report.cost,
    usage: usageRecord(usage),
    files_changed: report.filesChanged,
    denials: report.denials,
    check: check && {
      command: check.command,
      passed: check.passed,
      exit_code: check.exitCode,
      tree: check.tree,
      stale: check.stale,
      tests_changed: check.testsChanged,
    },
  };
}
