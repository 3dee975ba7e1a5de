// AGENTS.md and its kin: those that always hold are in the system prompt, and the rest arrive when a call touches their files.
import { relative } from "node:path";
import { isWithin } from "../../base/files.ts";
import { once } from "../../base/once.ts";
import type { Finding, Plugin } from "../../plugin/plugin.ts";
import { foldersDownTo, projectTop } from "../../plugin/scopes.ts";
import { load, type Loaded, type Waiting } from "./load.ts";
import { type Source, sourcesIn, standingSources } from "./sources.ts";

export const instructions: Plugin = {
  name: "instructions",
  setup(api) {
    if (api.settings.bare) return;
    const { workspace } = api.places;
    const sent = api.state(
      () => new Set<string>(),
      (keys, more: string[]) => more.forEach((key) => keys.add(key)),
    );
    const warned = new Set<string>();
    // These three start afresh at each turn, so that a changed file is noticed.
    let standing: string[] = [];
    let waiting: Waiting[] = [];
    let visited = new Set<string>();
    let line = Promise.resolve();

    const top = once(() => projectTop(api.places));
    const loadStanding = () => load(api, standingSources(api.places, api.env));

    function warn(findings: Finding[]): void {
      for (const { name, state, detail } of findings) {
        if (state === "ok" || warned.has(name)) continue;
        warned.add(name);
        api.note(`${name}${state === "skipped" ? " was left out" : ""}: ${detail}`, { level: "warning" });
      }
    }

    async function append(sources: Source[]): Promise<void> {
      if (sources.length === 0) return;
      const loaded: Loaded = await load(api, sources, new Set([...standing, ...sent.current]));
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
      const { default: matcher } = await import("picomatch");
      const due = waiting.filter(({ globs, folder = workspace }) =>
        globs.some((glob) => {
          // As in .gitignore, a pattern without a slash fits at any depth, and a folder stands for all that is in it.
          const pattern = glob
            .replace(/\/$/, "")
            .replace(/^[^/]*$/, "**/$&")
            .replace(/^\.?\//, "");
          return (
            isWithin(path, folder) && matcher([pattern || "**", `${pattern}/**`], { dot: true })(relative(folder, path))
          );
        }),
      );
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
      for (const effect of effects) {
        const path = "path" in effect ? effect.path : effect.kind === "run" ? effect.cwd : workspace;
        // Reads run side by side, and two of them must not both bring the same file.
        if (path !== workspace && isWithin(path, workspace))
          await (line = line.catch(() => {}).then(() => touch(path)));
      }
      return next();
    });
    api.on("diagnose", async () => (await loadStanding()).findings);
  },
};
