// What a signed-in browser holds. Both halves are signed with the token, so they outlive the daemon and die with the token.
// A browser shows a cookie to every port of a host, a dev server's too. So it admits only with a key that the page's own origin alone can read.
import type { IncomingHttpHeaders } from "node:http";
import { parse, serialize } from "hono/utils/cookie";
import { isSame, signature } from "../token.ts";

const LIFE_SECONDS = 30 * 86_400;

/** Two daemons on one host must not overwrite each other's. */
const nameFor = (host = "") => `snaffle-${/:(\d+)$/.exec(host)?.[1] ?? "web"}`;

export function signIn(home: string, headers: Headers): { cookie: string; key: string } {
  const expires = Date.now() + LIFE_SECONDS * 1000;
  const cookie = serialize(nameFor(headers.get("host") ?? ""), `${expires}.${signature(home, `cookie ${expires}`)}`, {
    httpOnly: true,
    sameSite: "Strict",
    path: "/",
    maxAge: LIFE_SECONDS,
    secure: headers.get("x-forwarded-proto") === "https",
  });
  return { cookie, key: signature(home, `key ${expires}`)! };
}

export function isSignedIn(home: string, headers: IncomingHttpHeaders): boolean {
  const [expires, signed] = parse(headers.cookie ?? "")[nameFor(headers.host)]?.split(".") ?? [];
  // A page can give a WebSocket no header but this one.
  const key = headers["sec-websocket-protocol"]?.split(",")[1]?.trim() ?? headers["x-snaffle-key"];
  return (
    Number(expires) > Date.now() &&
    isSame(signed, signature(home, `cookie ${expires}`)) &&
    isSame(key, signature(home, `key ${expires}`))
  );
}
