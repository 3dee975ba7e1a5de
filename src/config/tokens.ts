// Talks to a sign-in service's token endpoint.
import { json } from "node:stream/consumers";
import { messageOf, UsageError, UserError } from "../base/errors.ts";
import { send, unreachable } from "../base/fetch.ts";
import type { Network } from "../base/http.ts";
import { oneLine } from "../base/text.ts";
import type { Places } from "../plugin/services.ts";
import { isTable, type Table, valueAt } from "./layers.ts";
import { changeSecrets, type StoredSecret } from "./secret-store.ts";

/** Less than other processes wait for the store's lock. */
const PATIENCE_MS = 20_000;

/** Posts a form, or else JSON, and gives the JSON that comes back. */
export async function post(url: string, body: URLSearchParams | object, network: Network): Promise<Table> {
  const isForm = body instanceof URLSearchParams;
  const headers = { "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json" };
  const options = { method: "POST", headers, signal: AbortSignal.timeout(PATIENCE_MS) };
  const text = isForm ? body.toString() : JSON.stringify(body);
  const response = await send(new URL(url), { ...options, body: text }, network).catch((error: unknown) => {
    throw unreachable(new URL(url), error);
  });
  const answer: unknown = await json(response).catch(() => undefined);
  if (response.statusCode === 200 && isTable(answer)) return answer;
  const cause = [["error_description"], ["error", "message"], ["error"]]
    .map((path) => valueAt(answer, path))
    .find((each) => typeof each === "string");
  throw new UserError(`${url} answered ${response.statusCode}${cause ? `: ${oneLine(cause)}` : ""}.`);
}

type Renewal = NonNullable<StoredSecret["renewal"]>;

/** An OAuth token response, as it is stored. */
export function toStored(answer: Table, from: Pick<Renewal, "url" | "form"> & Partial<Renewal>): StoredSecret {
  const { access_token: value, refresh_token: refreshToken = from.refreshToken, expires_in: seconds } = answer;
  if (typeof value !== "string" || typeof refreshToken !== "string" || typeof seconds !== "number")
    throw new UserError(`${from.url} answered without a token.`);
  return { value, renewal: { url: from.url, form: from.form, refreshToken, expiresAt: Date.now() + seconds * 1000 } };
}

/** A refresh token works once. So one process renews under the store's lock, and those that waited find it done. */
export function renew(name: string, stale: StoredSecret, places: Places, network: Network): Promise<void> {
  return changeSecrets(places, async (secrets) => {
    const { value, renewal } = secrets.get(name) ?? {};
    if (value === undefined) throw new UsageError(`The sign-in ${name} was removed. Run \`snaffle setup\`.`);
    if (!renewal || value !== stale.value) return;
    const form = { ...renewal.form, grant_type: "refresh_token", refresh_token: renewal.refreshToken };
    try {
      secrets.set(name, toStored(await post(renewal.url, new URLSearchParams(form), network), renewal));
    } catch (error) {
      if (renewal.expiresAt > Date.now()) return;
      throw new UserError(
        `The sign-in ${name} has run out, and renewing it failed: ${messageOf(error)} Try again, or sign in afresh with \`snaffle setup\`.`,
      );
    }
  });
}
