// POST /hooks/NAME: a signed delivery becomes a run of that hook's job.
import { createHmac, timingSafeEqual } from "node:crypto";
import type { Job } from "../../agents/schedule/ledger.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { locate } from "../../base/files.ts";
import { digest } from "../../base/ids.ts";
import { loadStandingConfig } from "../../config/load.ts";
import { placesFor } from "../../config/places.ts";
import type { WebhookRule } from "../../plugin/sections/webhooks.ts";
import { ownSettings } from "../own-settings.ts";
import type { WebhookParts } from "./index.ts";
import { asUntrusted, mismatchOf, textOf } from "./payload.ts";

const refuse = (status: number, error: string) => Response.json({ error }, { status });
const ignore = (reason: string) => Response.json({ status: "ignored", reason });

function isSigned(body: Uint8Array, secret: string, signature: string | null): boolean {
  const given = /^sha256=([\da-f]{64})$/i.exec(signature ?? "")?.[1];
  return !!given && timingSafeEqual(Buffer.from(given, "hex"), createHmac("sha256", secret).update(body).digest());
}

async function jobOf(name: string, rule: WebhookRule, { agents, residence }: WebhookParts): Promise<Job> {
  const { home, env } = residence;
  const { message, deliver, agent, workspace, profile, permission, daily_budget_usd: dailyUsd } = rule;
  if (!message?.trim()) throw new UserError("Its rule needs a `message`, which says what to do with a delivery.");
  const job = { id: `hook:${name}`, kind: "webhook", name, message, deliver, dailyUsd } as const;
  if (agent && !workspace && !profile && !permission)
    return { ...job, to: { agent: (await agents.find(agent)).id, thread: `hook: ${name}` } };
  if (agent || !workspace)
    throw new UserError("Its rule needs either an `agent`, or a `workspace` with any `profile` and `permission`.");
  const places = placesFor(locate(workspace, placesFor(home, env)), env);
  // Strangers' text runs unchecked only where the rule itself says so.
  const usual = (await loadStandingConfig({ places, env })).settings.permission;
  const mode = permission ?? (usual === "yolo" ? "ask" : usual);
  return { ...job, to: { key: job.id, workspace: places.workspace, profile, permission: mode } };
}

/** The hook's rule and secret, as they are now. */
async function ruleOf(name: string, { residence: { home, env } }: WebhookParts) {
  const { webhooks, secrets } = await ownSettings(home, env);
  const rule = new Map(Object.entries(webhooks)).get(name);
  if (!rule) return undefined;
  const secret = rule.secret && (await secrets.resolve(rule.secret));
  if (!secret) throw new UserError("Its rule needs a `secret`.");
  return { rule, secret };
}

async function accept(headers: Headers, text: string, name: string, rule: WebhookRule, parts: WebhookParts) {
  const [delivery, event] = [headers.get("x-github-delivery"), headers.get("x-github-event")];
  if (!delivery || delivery.length > 200)
    return refuse(400, "X-GitHub-Delivery must be an id of up to 200 characters, which only a retry repeats.");
  // Before the filters, so that GitHub's first ping shows up a rule that is wrong.
  const job = await jobOf(name, rule, parts);
  if (event === "ping") return ignore("It is a ping.");
  if (rule.events && !rule.events.includes(event ?? "")) return ignore("Its event is not among the rule's.");
  const mismatch = mismatchOf(text, rule.match);
  if (mismatch) return ignore(`${mismatch} does not match.`);

  // The signature covers only the body, so a recording could come again under any id.
  const marks = [delivery, `body ${digest(text).slice(0, 24)}`];
  const status = await (await parts.scheduler()).receive(job, marks, asUntrusted(event, text, rule.fields));
  if (status === "full") return refuse(429, "Too many deliveries are waiting. Send this one again later.");
  if (status === "queued") return Response.json({ status }, { status: 202 });
  return Response.json({ status, reason: "Its id or its body has come before. Put the time in a body that repeats." });
}

export async function receive(request: Request, name: string, parts: WebhookParts): Promise<Response> {
  const body = new Uint8Array(await request.arrayBuffer());
  let signed = false;
  try {
    const found = await ruleOf(name, parts);
    if (!found) return refuse(404, "There is no such webhook.");
    signed = isSigned(body, found.secret, request.headers.get("x-hub-signature-256"));
    if (signed) return await accept(request.headers, textOf(body), name, found.rule, parts);
    return refuse(401, "X-Hub-Signature-256 must be sha256= and the body's HMAC-SHA256 under the secret, in hex.");
  } catch (error) {
    parts.residence.log("error", `The webhook ${JSON.stringify(name)} failed: ${messageOf(error)}`);
    // Anyone can reach this route, so only a sender who has the secret learns why.
    return refuse(503, `The delivery was not taken. ${signed ? messageOf(error) : "The daemon's log says why."}`);
  }
}
