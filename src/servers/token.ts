import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { join } from "node:path";
import { readText, writeAtomically } from "../base/files.ts";
import { withLock } from "../base/lock.ts";
import { makePrivateFolder } from "../config/places.ts";

const tokenPath = (home: string) => join(home, "token");
const storedToken = (home: string) => readText(tokenPath(home))?.trim();

/** The token that HTTP and TCP clients must show. It is made on first use. */
export function ensureToken(home: string, replace = false): Promise<string> {
  makePrivateFolder(home);
  return withLock(tokenPath(home), () => {
    const token = (!replace && storedToken(home)) || randomBytes(32).toString("base64url");
    if (token !== storedToken(home)) writeAtomically(tokenPath(home), `${token}\n`, 0o600);
    return token;
  });
}

const digest = (text: string) => createHash("sha256").update(text).digest();

/** Compares in a time that tells nothing. */
export const isSame = (given: unknown, secret: string | undefined): boolean =>
  Boolean(secret) && typeof given === "string" && timingSafeEqual(digest(given), digest(secret!));

/** The file is read each time, so that a replaced token stops working at once. */
export const isToken = (home: string, given: unknown): boolean => isSame(given, storedToken(home));

/** What only the token's holder can make of `text`. */
export function signature(home: string, text: string): string | undefined {
  const token = storedToken(home);
  return token && createHmac("sha256", token).update(text).digest("base64url");
}
