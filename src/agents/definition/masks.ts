// A server's key may be written out in a definition. It stays out of what clients and models are shown.
import { AGENT_FILE, splitSource } from "../../config/agents.ts";
import { createMasks } from "../../config/mask.ts";
import { learnCredentials } from "../../features/mcp/credentials.ts";
import { mapStrings } from "../../session/events.ts";
import type { Texts } from "./files.ts";

/** In YAML and JSON alike, so that a file that does not parse is covered too. */
const PAIR = /(?<![\w-])([\w-]+)["']?[ \t]*:[ \t]*["']?((?:(?:Bearer|Basic|Token) +)?[^\s"',{}[\]]+)/g;

export function masksOf(...versions: Texts[]) {
  const secrets = createMasks();
  for (const texts of versions)
    for (const [, name, value] of `${splitSource(texts[AGENT_FILE] ?? "").header}${texts["mcp.json"] ?? ""}`.matchAll(
      PAIR,
    ))
      learnCredentials({ env: {}, secrets }, { value: { env: { [name!]: value } } });
  return { hide: <Value>(value: Value): Value => mapStrings(value, secrets.mask), maskIn: secrets.maskIn };
}
