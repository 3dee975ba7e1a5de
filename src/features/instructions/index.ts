// AGENTS.md and its kin: those that always hold are in the system prompt, and the rest arrive when a call touches their files.
import { existsSync } from "node:fs";
import { attempt } from "../../base/attempt.ts";
import { isWithin, locate } from "../../base/files.ts";
import { once } from "../../base/once.ts";
import { createQueue } from "../../base/queue.ts";
import type { Finding, Plugin } from "../../plugin/plugin.ts";
import { foldersDownTo, projectTop } from "../../plugin/scopes.ts";
import type { Effect } from "../../plugin/tool.ts";
import type { Loaded, Waiting } from "./load.ts";
import { type Source, sourcesIn, standingSources } from "./sources.ts";

const CD = /(?:^|[;&|(\n])[ \t]*(?:cd|pushd)[ \t]+((?:"[^"]*"|'[^']*'|\\.|[^\s;&|)"'\\])+)/g;
const loading = once(() => import("./load.ts"));

/** A command touches the folder that it starts in, and each that it changes to. */
function pathsOf(effect: Effect, userHome: string): string[] {
  if (effect.kind !== "run") return "path" in effect ? [effect.path] : [];
  const paths = [effect.cwd];
  for (const [, word] of effect.command.matchAll(CD)) {
    const folder = word!.replace(/["']|\\(.)/g, "$1");
    // A subshell goes back to where it started.
    const from = [paths.at(-1)!, effect.cwd].map((workspace) => attempt(() => locate(folder, { workspace, userHome })));
    paths.push(from.find((path) => path && existsSync(path)) ?? effect.cwd);
  }
  return paths;
}

export const instructions: Plugin = {
  name: "instructions",
  setup(api) {
    if (api.settings.bare) return;
    const { workspace, userHome } = api.places;
    const sent = api.state(
      () => new Set<string>(),
      (keys, more: string[]) => more.forEach((key) => keys.add(key)),
    );
    const warned = new Set<string>();
    // These three start afresh at each turn, so that a changed file is noticed.
    let standing: string[] = [];
    let waiting: Waiting[] = [];
    let visited = new Set<string>();

    const inLine = createQueue();
    const top = once(() => projectTop(api.places));

    async function loadStanding(): Promise<Loaded> {
      const sources = standingSources(api.places, api.env);
      return sources[0] ? (await loading()).load(api, sources) : { text: "", keys: [], waiting: [], findings: [] };
    }

    function warn(findings: Finding[]): void {
      for (const { name, state, detail } of findings) {
        if (state === "ok" || warned.has(name)) continue;
        warned.add(name);
        api.note(`${name}${state === "skipped" ? " was left out" : ""}: ${detail}`, { level: "warning" });
      }
    }

    async function append(sources: Source[]): Promise<void> {
      if (sources.length === 0) return;
      const loaded = await (await loading()).load(api, sources, new Set([...standing, ...sent.current]));
      waiting.push(...loaded.waiting);
      warn(loaded.findings);
      if (!loaded.text) return;
      api.tell(`Instructions for the files that you have just touched:\n\n${loaded.text.trim()}`, { keep: true });
      sent.record(loaded.keys);
    }

    async function touch(path: string): Promise<void> {
      // A dependency's instructions are for its own authors.
      const folders = foldersDownTo(path.split("/node_modules/")[0]!).filter(
        (folder) => folder.length > workspace.length && !visited.has(folder) && visited.add(folder),
      );
      await append(folders.flatMap((folder) => sourcesIn(folder, top())));
      if (waiting.length === 0) return;
      const due = await (await loading()).rulesFor(path, waiting, workspace);
      waiting = waiting.filter((rule) => !due.includes(rule));
      await append(due);
    }

    api.context({
      name: "instruction files",
      async text() {
        const loaded = await loadStanding();
        [standing, waiting, visited] = [loaded.keys, loaded.waiting, new Set()];
        warn(loaded.findings);
        return loaded.text && `Follow these instruction files. Where they differ, the later wins.\n\n${loaded.text}`;
      },
    });
    api.on("aroundTool", async ({ effects }, next) => {
      for (const path of effects.flatMap((effect) => pathsOf(effect, userHome))) {
        // Reads run side by side, and two of them must not both bring the same file.
        if (path !== workspace && isWithin(path, workspace)) await inLine(() => touch(path));
      }
      return next();
    });
    api.on("diagnose", async () => (await loadStanding()).findings);
  },
};
