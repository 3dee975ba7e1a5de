// The pictures and PDFs that come with a message.
import { attempt } from "../../base/attempt.ts";
import { readAtMost } from "../../base/bytes.ts";
import { steadyNow } from "../../base/clock.ts";
import { UserError } from "../../base/errors.ts";
import type { Attachment } from "../../protocol/methods.ts";
import { type Gateways, splitAddress } from "./gateways.ts";
import type { Message } from "./inbox.ts";

/** As much as Telegram gives a bot. */
const MOST_MEGABYTES = 20;
const CONNECT_MS = 60_000;

export async function download(gateways: Gateways, { address, files = [] }: Message): Promise<Attachment[]> {
  const [platform] = splitAddress(address);
  const attachments: Attachment[] = [];
  for (const { label, source } of files) {
    if (!source)
      throw new UserError(`I cannot read ${label}, so the message was not passed on. Send text, pictures or PDFs.`);
    // After a restart, the message is here before the connection is.
    const deadline = steadyNow() + CONNECT_MS;
    while (!attempt(() => gateways.linkTo(platform)) && steadyNow() < deadline) await gateways.pause(1000);
    const response = await gateways.linkTo(platform).download!(source);
    if (!response.ok) throw new UserError(`${label} could not be fetched (${response.status}). Send it again.`);
    const bytes = await readAtMost(response.body!, MOST_MEGABYTES * 2 ** 20);
    if (!bytes) throw new UserError(`${label} is over ${MOST_MEGABYTES} MB.`);
    attachments.push({ label, base64: bytes.toString("base64") });
  }
  return attachments;
}
