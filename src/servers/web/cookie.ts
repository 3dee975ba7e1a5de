// What a signed-in browser holds. It is signed with the token, so it outlives the daemon and dies with the token.
// A browser shows a cookie to every port of a host, a dev server's too, but only below the cookie's path.
// So that path holds a key, which the page's own origin alone can read, and the page makes its requests below it.
import type { IncomingHttpHeaders } from "node:http";
import { parse, serialize } from "hono/utils/cookie";
import { isSame, signature } from "../token.ts";

const LIFE_SECONDS = 30 * 86_400;

/** Two daemons on one host must not overwrite each other's. */
const nameFor = (host = "") => `snaffle-${/:(\d+)$/.exec(host)?.[1] ?? "web"}`;

/** The address that a request below a key stands for. */
export const withoutKey = (url = ""): string => url.replace(/^\/key\/[^/]*(?=\/)/, "");

export function signIn(home: string, headers: Headers): { cookie: string; key: string } {
  const expires = Date.now() + LIFE_SECONDS * 1000;
  const key = signature(home, "key")!;
  const cookie = serialize(nameFor(headers.get("host") ?? ""), `${expires}.${signature(home, `cookie ${expires}`)}`, {
    httpOnly: true,
    sameSite: "Strict",
    path: `/key/${key}/`,
    maxAge: LIFE_SECONDS,
    secure: headers.get("x-forwarded-proto") === "https",
  });
  return { cookie, key };
}

export function isSignedIn(home: string, headers: IncomingHttpHeaders): boolean {
  const [expires, signed] = parse(headers.cookie ?? "")[nameFor(headers.host)]?.split(".") ?? [];
  return Number(expires) > Date.now() && isSame(signed, signature(home, `cookie ${expires}`));
}
