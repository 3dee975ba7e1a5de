// Serving the page, and signing a browser in.
import { randomBytes } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { attempt } from "../../base/attempt.ts";
import type { Residence, Resident } from "../../host/resident.ts";
import type { Route } from "../../plugin/plugin.ts";
import { blobsIn } from "../../session/blobs.ts";
import { blobFolder } from "../../session/shelf.ts";
import { signIn } from "./cookie.ts";

const LINK_MS = 10 * 60_000;
const FOR_GOOD = "max-age=31536000, immutable";
const GUARDS = {
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-resource-policy": "same-origin",
};
const PICTURES: Record<string, string> = { png: "png", jpg: "jpeg", jpeg: "jpeg", gif: "gif", webp: "webp" };

/** With trusted types and no policy, the browser itself refuses to take any text for HTML. */
const policyWith = (nonce: string) =>
  `default-src 'none'; script-src 'self'; style-src 'nonce-${nonce}'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'`;

const files = async (): Promise<{ html: string; scripts: Record<string, string> }> =>
  (await import("./page.generated.json")).default;
const secret = () => randomBytes(24).toString("base64url");
const missing = () => Response.json({ error: "There is no such file." }, { status: 404 });

async function page(): Promise<Response> {
  const nonce = secret();
  const headers = {
    ...GUARDS,
    "content-type": "text/html; charset=utf-8",
    "cache-control": "no-store",
    "content-security-policy": policyWith(nonce),
    "cross-origin-opener-policy": "same-origin",
  };
  return new Response((await files()).html.replace("NONCE", nonce), { headers });
}

async function script(request: Request, name: string): Promise<Response> {
  const { scripts } = await files();
  if (!Object.hasOwn(scripts, name)) return missing();
  const packed = Buffer.from(scripts[name]!, "base64");
  const headers = { ...GUARDS, "content-type": "text/javascript", "cache-control": FOR_GOOD, vary: "accept-encoding" };
  return request.headers.get("accept-encoding")?.includes("gzip")
    ? new Response(packed, { headers: { ...headers, "content-encoding": "gzip" } })
    : new Response(gunzipSync(packed), { headers });
}

function picture(home: string, session: string, name: string): Response {
  const type = PICTURES[/^\w+\.([a-z]{3,4})$/.exec(name)?.[1] ?? ""];
  const bytes = type && /^[\w-]+$/.test(session) && attempt(() => blobsIn(blobFolder(home, session)).read(name));
  const headers = { ...GUARDS, "content-type": `image/${type}`, "cache-control": "no-store" };
  return bytes ? new Response(new Uint8Array(bytes), { headers }) : missing();
}

export function pageResident({ home }: Residence): Resident {
  /** Each with the folder that it was made for. */
  const codes = new Map<string, string>();

  function link({ workspace = "" }): string {
    const code = secret();
    codes.set(code, workspace);
    setTimeout(() => codes.delete(code), LINK_MS).unref();
    return `/signin/${code}`;
  }

  function redeem(request: Request, code: string): Response {
    const folder = request.method === "GET" ? codes.get(code) : undefined;
    if (folder === undefined) return new Response(null, { status: 303, headers: { location: "/#spent" } });
    codes.delete(code);
    const { cookie, key } = signIn(home, request.headers);
    const location = `/#${new URLSearchParams({ key, folder })}`;
    return new Response(null, { status: 303, headers: { location, "set-cookie": cookie } });
  }

  const get = (path: string, handle: Route["handle"], open = true): Route => ({ method: "GET", path, handle, open });
  return {
    methods: () => ({ "web.link": link }),
    routes: [
      get("/", page),
      get("/assets/:name", (request, { params }) => script(request, params.name!)),
      get("/signin/:code", (request, { params }) => redeem(request, params.code!)),
      // A browser is not told why a WebSocket was refused, so the page asks here.
      get("/signed-in", () => Response.json({ ok: true }), false),
      get("/blobs/:session/:name", (_, { params }) => picture(home, params.session!, params.name!), false),
    ],
  };
}
