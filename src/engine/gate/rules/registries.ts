// The hosts that the user's package managers fetch from. A project's own files do not count: the agent can write them.
import { resolve } from "node:path";
import { readText } from "../../../base/files.ts";
import type { Env, Places } from "../../../plugin/services.ts";

const PUBLIC = ``.split(
  /\s+/,
);
const VARIABLES =
  /^(npm_config_.*registry|yarn_(npm_)?registry\w*|(pip|uv)_\w*index\w*|goproxy|cargo_registries_\w+_index)$/i;
const FILES =
  `.npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pip/pip.conf .pip/pip.conf /etc/pip.conf .config/uv/uv.toml
  .cargo/config.toml .cargo/config .config/go/env .gemrc .bundle/config .condarc`.split(/\s+/);
/** A line that names a registry, or an item of a list that goes on from one. */
const NAMES_REGISTRY = /^[^#;\n]*?(registry|index|goproxy|mirror|url).*|^[ \t]*(- )?https?:\/\/.*/gim;

/** Each as `host:port`. */
export function registriesOf({ userHome }: Places, env: Env): Set<string> {
  const lines = FILES.flatMap((file) => {
    try {
      return readText(resolve(userHome, file))?.match(NAMES_REGISTRY) ?? [];
    } catch {
      return [];
    }
  });
  const values = Object.entries(env).flatMap(([name, value]) => (VARIABLES.test(name) ? (value ?? []) : []));
  const urls = [...lines, ...values]
    .flatMap((text) => text.match(/https?:\/\/[^\s"',|]+/g) ?? [])
    .filter((url) => URL.canParse(url));
  const hosts = urls
    .map((text) => new URL(text))
    .map((url) => `${plainHost(url.hostname)}:${url.port || (url.protocol === "http:" ? 80 : 443)}`);
  return new Set([...PUBLIC.map((host) => `${host}:443`), ...hosts]);
}

/** One spelling for each host. */
export function plainHost(host: string): string {
  const name = host.toLowerCase().replace(/^\[|\]$|\.$/g, "");
  return name === "127.0.0.1" || name === "::1" ? "localhost" : name.includes(":") ? `[${name}]` : name;
}
