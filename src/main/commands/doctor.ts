import { execFileSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { attempt } from "../../base/attempt.ts";
import { ifExists, messageOf, UserError } from "../../base/errors.ts";
import { inert } from "../../base/text.ts";
import { type Config, loadStandingConfig } from "../../config/load.ts";
import { placesFor } from "../../config/places.ts";
import type { Finding, PluginApi } from "../../plugin/plugin.ts";
import { defineSubcommand, JSON_FLAG, WORKSPACE_FLAG } from "../cli.ts";
import { runningDaemon } from "../daemon-control.ts";
import { withSession } from "../local.ts";
import { printJson, printLine } from "../output.ts";

type Check = (
  name: string,
  work: () => string | Partial<Finding> | Promise<string | Partial<Finding>>,
) => Promise<void>;
const skipped = (detail: string) => ({ state: "skipped" as const, detail });

async function checkSession(api: PluginApi, check: Check, online?: boolean): Promise<void> {
  await check("model", async () => {
    const model = await api.model();
    const { name } = model;
    if (!online) return `${name}. --online tries it.`;
    if (model.prepare) {
      await model.prepare(new AbortController().signal);
      return `${name}. It loads, with a window of ${model.facts.window} tokens.`;
    }
    const provider = api.providers().find((each) => name.startsWith(`${each.name}/`))!;
    return `${name}. Its provider answers, with ${(await provider.list(AbortSignal.timeout(15_000))).length} models.`;
  });
  await check("sandbox", async () => {
    if (!api.settings.sandbox.enabled) return skipped("sandbox.enabled is false.");
    const kind = await api.exec.sandbox();
    if (kind !== "none") return kind;
    const said = [...api.session.events()].flatMap((event) => (event.type === "note.shown" ? event.text : []));
    throw new UserError(said.at(-1));
  });
}

export default defineSubcommand({
  usage: { doctor: "Say what was found, what was skipped and why, and what is broken. Exits with 1 if anything is" },
  flags: {
    online: {
      type: "boolean",
      help: "Also ask the provider for its models, to try the key, or load the built-in model",
    },
    json: JSON_FLAG,
    workspace: WORKSPACE_FLAG,
  },
  examples: ["snaffle doctor", "snaffle doctor --online --json"],
  async run(_, { online, json, workspace = "." }) {
    const places = placesFor(workspace, process.env);
    const findings: Finding[] = [];
    const broken = (area: string, name: string, detail: string) =>
      findings.push({ area, name, state: "broken", detail });
    const check: Check = async (name, work) => {
      try {
        const result = await work();
        findings.push({
          area: "snaffle",
          name,
          state: "ok",
          ...(typeof result === "string" ? { detail: result } : result),
        });
      } catch (error) {
        broken("snaffle", name, messageOf(error));
      }
    };

    let config: Config | undefined;
    await check("node", () => {
      const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
      if (major * 100 + minor < 2019)
        throw new UserError(`${process.version} is too old. Install Node 20.19 or later.`);
      return process.version;
    });
    await check("home", () => (ifExists(() => accessSync(places.home, constants.R_OK | constants.W_OK)), places.home));
    await check(
      "git",
      () =>
        attempt(() => execFileSync("git", ["--version"], { encoding: "utf8" }).trim()) ??
        skipped("Install git, which undo needs."),
    );
    await check("daemon", async () => ((await runningDaemon()) ? "Running." : "Not running."));
    await check("settings", async () => {
      config = await loadStandingConfig({ places, env: process.env });
      return (
        config.layers.flatMap(({ source, forThisRun }) => (forThisRun ? [] : source)).join(", ") || "The defaults."
      );
    });
    if (config) {
      const { pending, trusted, warnings, found } = config;
      await check("trust", () =>
        pending.length > 0
          ? skipped(warnings[0]!)
          : trusted
            ? "This folder is trusted."
            : "This folder asks for nothing.",
      );
      for (const { kind, source, message } of found.faults)
        broken(/^(hook|plugin)$/.test(kind) ? `${kind}s` : kind, source, message);
      // A check downloads no model, whatever has been agreed to.
      delete process.env.SNAFFLE_LOCAL_DOWNLOAD;
      const settings = { local: { download: false } };
      await withSession({ workspace: places.workspace, settings }, async (_session, api) => {
        await checkSession(api, check, online);
        findings.push(...(await api.diagnose()));
        for (const finding of findings) finding.detail &&= api.secrets.mask(finding.detail);
      }).catch((error: unknown) => broken("snaffle", "session", messageOf(error)));
    } else await check("the rest", () => skipped("It is checked once the settings are mended."));

    if (json) printJson(findings);
    for (const area of json ? [] : new Set(findings.map((finding) => finding.area))) {
      printLine(area);
      for (const { name, state, detail } of findings.filter((finding) => finding.area === area))
        printLine(inert(`  ${state.padEnd(8)}${name}${detail ? `: ${detail}` : ""}`));
    }
    return findings.some(({ state }) => state === "broken") ? 1 : 0;
  },
});
