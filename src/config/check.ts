// Checks settings against the schema. This module is slow to load, so import it on first use.
import { UsageError } from "../base/errors.ts";
import { type Problem, problemsWith } from "../base/validate.ts";
import { SettingsSchema } from "../plugin/settings.ts";

export const settingsProblems = (values: unknown): Problem[] => problemsWith(SettingsSchema, values);

/** Throws the first problem, with the words that `locate` gives for where it stands. */
export async function checkSettings(values: unknown, locate: (path: string[]) => string | Promise<string>) {
  const [problem] = settingsProblems(values);
  if (problem) throw new UsageError(`${await locate(problem.path)}: ${problem.message}`);
}
