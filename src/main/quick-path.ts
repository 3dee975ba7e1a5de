// The executable's `node:path`. Node's `join` and `resolve` walk each character in JavaScript, which is slow until it has been
// optimised, and so gets the optimising compiler loaded before the first request. Most paths need no normalising at all.
const path = process.getBuiltinModule("node:path");

/** An empty, `.` or `..` segment. */
const IRREGULAR = /^\.{0,2}$|^\.{1,2}\/|\/\.{0,2}(?:\/|$)/;

export function join(...parts: string[]): string {
  const joined = parts.join("/");
  return parts[0] && !IRREGULAR.test(joined) ? joined : path.join(...parts);
}

export function resolve(...parts: string[]): string {
  const start = parts.findLastIndex((part) => part[0] === "/");
  const joined = start < 0 ? "" : parts.slice(start).join("/");
  return IRREGULAR.test(joined) ? path.resolve(...parts) : joined;
}

export const { basename, delimiter, dirname, extname, isAbsolute, normalize, parse, posix, relative, sep } = path;
