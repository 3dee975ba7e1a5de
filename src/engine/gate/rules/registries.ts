// The hosts that the user's package managers fetch from. Only sources that the agent cannot have written count.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { attempt } from "../../../base/attempt.ts";
import { readText } from "../../../base/files.ts";
import { linkFree, type Terrain } from "../paths.ts";

const VARIABLES =
  /^(npm_config_.*registry|yarn_(npm_)?registry\w*|(pip|uv)_\w*index\w*|goproxy|cargo_registries_\w+_index)$/i;
const FILES =
  `.npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pip/pip.conf .pip/pip.conf /etc/pip.conf .config/uv/uv.toml
  .cargo/config.toml .cargo/config .config/go/env .gemrc .bundle/config .condarc`.split(/\s+/);
/** A line that names a registry, or an item of a list that goes on from one. */
const NAMES_REGISTRY = /^[^#;\n]*?(registry|index|goproxy|mirror|url).*|^[ \t]*(- )?https?:\/\/.*/gim;

/** pip's default index keeps its files on a second host, which no command of pip's prints. */
const PIP_DEFAULTS =
  "from pip._internal.models.index import PyPI as p; print(p.simple_url, 'https://' + p.file_storage_domain)";
/** What makes each program print where it fetches from. */
const INQUIRIES = {
  npm: ["config", "get", "registry", "--logs-max=0", "--no-update-notifier"],
  yarn: ["config", "get", "registry"],
  python3: ["-I", "-c", PIP_DEFAULTS],
  go: ["env", "GOPROXY"],
  gem: ["sources", "--list"],
};
const OFFLINE = { COREPACK_ENABLE_NETWORK: "0", GOTOOLCHAIN: "local" };
const PATIENCE_MS = 10_000;

async function inquire({ env, places }: Terrain, isBeyondAgent: (path: string) => boolean): Promise<string[]> {
  // The programs read settings in the home folder, and some of those name code to run.
  if (places.skipsUserFiles || !isBeyondAgent(places.userHome)) return [];
  const { execFile } = await import("node:child_process");
  const folders = (env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/") && isBeyondAgent(folder));
  const options = {
    cwd: "/",
    env: { PATH: folders.join(":"), HOME: places.userHome, ...OFFLINE },
    timeout: PATIENCE_MS,
  };
  const answers = Object.entries(INQUIRIES).map(async ([name, args]) => {
    const program = folders.map((folder) => join(folder, name)).find((path) => existsSync(path) && isBeyondAgent(path));
    if (!program) return "";
    return new Promise<string>((done) => execFile(program, args, options, (error, text) => done(error ? "" : text)));
  });
  return Promise.all(answers);
}

/** Each as `host:port`. */
export async function registriesOf(terrain: Terrain): Promise<Set<string>> {
  const { places, env, boundary } = terrain;
  const isBeyondAgent = (path: string) => boundary.accessTo(linkFree(path)) !== "write";
  const files = FILES.map((file) => resolve(places.userHome, file)).filter(isBeyondAgent);
  const lines = files.flatMap((file) => attempt(() => readText(file))?.match(NAMES_REGISTRY) ?? []);
  const values = Object.entries(env).flatMap(([name, value]) => (VARIABLES.test(name) ? (value ?? []) : []));
  const hosts = [...lines, ...values, ...(await inquire(terrain, isBeyondAgent))]
    .flatMap((text) => text.match(/https?:\/\/[^\s"',|]+/g) ?? [])
    .filter((url) => URL.canParse(url))
    .map((text) => new URL(text))
    .map((url) => `${plainHost(url.hostname)}:${url.port || (url.protocol === "http:" ? 80 : 443)}`);
  return new Set(hosts);
}

/** One spelling for each host. */
export function plainHost(host: string): string {
  const name = host.toLowerCase().replace(/^\[|\]$|\.$/g, "");
  return name === "127.0.0.1" || name === "::1" ? "localhost" : name.includes(":") ? `[${name}]` : name;
}
