// node-llama-cpp, installed into the home by the user's own npm, with only the binaries that this machine can use.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { codeOf, messageOf, UserError } from "../../base/errors.ts";
import { tail } from "../../base/text.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Job } from "./job.ts";

export const VERSION = "3.22.3";

/** On disk, with the library itself. */
const MEGABYTES = { plain: 100, vulkan: 200, cuda: 800 };
const BINARIES: Record<string, string> = {
  "darwin arm64": "mac-arm64-metal",
  "darwin x64": "mac-x64",
  "linux arm64": "linux-arm64",
  "linux x64": "linux-x64",
};

export interface Runtime {
  folder: string;
  packages: string[];
  bytes: number;
}

/** Vulkan serves NVIDIA, AMD and Intel with their drivers alone. CUDA needs its toolkit, so it has to be asked for. */
function hasVulkan(): boolean {
  const libraries = ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];
  return (
    ["/dev/nvidiactl", "/dev/dri/renderD128"].some((device) => existsSync(device)) &&
    libraries.some((folder) => existsSync(join(folder, "libvulkan.so.1")))
  );
}

export function runtimeFor({ places, settings }: PluginApi): Runtime {
  const machine = `${process.platform} ${process.arch}`;
  const binary = BINARIES[machine];
  if (!binary) throw new UserError(`The built-in model does not run on ${machine}. Use a server such as Ollama.`);
  const wanted = settings.local?.gpu ?? "auto";
  const gpu = binary === "linux-x64" && wanted !== "off" && (wanted === "auto" ? hasVulkan() && "vulkan" : wanted);
  const binaries = [binary, ...(gpu ? [`${binary}-${gpu}`] : []), ...(gpu === "cuda" ? [`${binary}-cuda-ext`] : [])];
  return {
    folder: join(places.home, "local", `runtime-${VERSION}-${gpu ? binaries[1] : binary}`),
    packages: ["node-llama-cpp", ...binaries.map((name) => `@node-llama-cpp/${name}`)],
    bytes: MEGABYTES[gpu || "plain"] * 2 ** 20,
  };
}

/** The folder gets its name only when it is whole. No package's script runs, so nothing is compiled or fetched besides. */
export async function install({ api, signal, status }: Job, { folder, packages }: Runtime): Promise<void> {
  status(`Installing node-llama-cpp ${VERSION} with npm`);
  const draft = `${folder}.part`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  const dependencies = Object.fromEntries(packages.map((name) => [name, VERSION]));
  writeFileSync(join(draft, "package.json"), JSON.stringify({ private: true, dependencies }));
  const flags = ["--omit=optional", "--ignore-scripts", "--no-audit", "--no-fund", "--global=false", "--prefix", draft];
  const { proxy, ca_file } = api.settings;
  const env = {
    ...api.env,
    ...(proxy && { npm_config_proxy: proxy, npm_config_https_proxy: proxy }),
    ...(ca_file && { NODE_EXTRA_CA_CERTS: ca_file }),
  };
  try {
    await promisify(execFile)("npm", ["install", ...flags], { cwd: draft, env, signal });
  } catch (error) {
    signal.throwIfAborted();
    throw new UserError(
      codeOf(error) === "ENOENT"
        ? "The built-in model is installed with npm, which is not on the PATH. Install npm, and try again."
        : `npm could not install node-llama-cpp:\n${tail(messageOf(error).trim(), 800)}`,
    );
  }
  renameSync(draft, folder);
}
