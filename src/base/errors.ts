/** A fault that people can mend. Its message names the cause and the remedy, and is shown without a stack trace. */
export class UserError extends Error {}

/** Wrong usage or settings: the command exits with 2. */
export class UsageError extends UserError {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The system's code for a failed call, such as `ENOENT`. */
export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Runs a file operation, giving `undefined` where the file does not exist. */
export function ifExists<Value>(operation: () => Value): Value | undefined {
  try {
    return operation();
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}
