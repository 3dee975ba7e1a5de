/** A fault that people can mend. Its message names the cause and the remedy, and is shown without a stack trace. */
export class UserError extends Error {}

/** Wrong usage or settings: the command exits with 2. */
export class UsageError extends UserError {}

const DISK_FAULTS: Record<string, string> = {
  ENOSPC: "the disk is full. Make room",
  EDQUOT: "the disk quota is used up. Make room",
  EROFS: "the file system is read-only. Make it writable",
};

/** Whether a write failed for a reason that is the disk's, and so may work later. */
export const isDiskFault = (error: unknown): boolean => Object.hasOwn(DISK_FAULTS, codeOf(error) ?? "");

/** What any call can meet is put in plain words, with the remedy. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { code, syscall, path } = error as NodeJS.ErrnoException;
  if (syscall === "uv_cwd") return "The current folder is gone. Change to one that exists.";
  // Node's recursive mkdir reports a read-only disk as a missing folder.
  if (syscall === "mkdir" && code === "ENOENT")
    return `Cannot make ${path}: the folder above it is read-only or gone. Make that writable, and try again.`;
  // Too many file watches are ENOSPC as well.
  if (!isDiskFault(error) || syscall === "watch") return error.message;
  return `Cannot write${path ? ` ${path}` : ""}: ${DISK_FAULTS[code!]}, and try again.`;
}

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
