import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { UserError } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { readPlugin } from "../../config/declarations.ts";
import { nothingFound, pluginPaths } from "../../config/found.ts";
import { wantToRun } from "../../config/programs.ts";
import { wantsView } from "../../config/trust.ts";
import type { Places } from "../../plugin/services.ts";
import type { View } from "../../protocol/views.ts";
import { readLamp } from "./lamp.ts";
import { moduleIn } from "./load.ts";

/** What a folder holds, and what it would do. It runs none of it, and throws where the folder is unfit. */
export async function inspect(places: Places, name: string, root: string) {
  const { found } = nothingFound();
  await readPlugin(found, name, root);
  const lamp = await readLamp(root, name);
  const files = (part: string, fits: RegExp) =>
    pluginPaths(found.plugins[0]!, part)
      .flatMap(
        (path) =>
          attempt(() => readdirSync(path, { recursive: true, encoding: "utf8" })) ?? (existsSync(path) ? path : []),
      )
      .filter((path) => fits.test(path)).length;
  const declared = (kind: string) => found.declarations.filter((each) => each.kind === kind).length;
  const amounts = {
    skill: files("skills", /^([^/]+\/)?SKILL\.md$/) || Number(existsSync(join(root, "SKILL.md"))),
    command: files("commands", /\.md$/),
    agent: files("agents", /\.md$/),
    hook: declared("hook"),
    "MCP server": declared("mcp"),
    "language server": declared("lsp"),
    "lamp tool": lamp?.tools.length ?? 0,
    module: moduleIn(root) ? 1 : 0,
  };
  const holds = Object.entries(amounts).flatMap(([noun, amount]) => (amount > 0 ? count(amount, noun) : []));
  if (holds.length === 0)
    throw new UserError(
      found.faults[0]?.message ?? `${root} holds no skills, commands, agents, hooks, servers, lamp.json or plugin.mjs.`,
    );
  const caps = Object.entries(lamp?.caps ?? {}).flatMap(([cap, list]) =>
    list.length > 0 ? `${cap} ${list.join(", ")}` : [],
  );
  const powers = [
    ...(moduleIn(root) ? ["run its module inside snaffle, with all your rights"] : []),
    ...(lamp ? [`run \`${lamp.command}\` in the sandbox, with access to: ${caps.join("; ") || "its own folder"}`] : []),
    ...found.declarations.map((each) => wantToRun(each, places).words),
  ];
  return { holds: holds.join(", "), powers };
}

export async function powersOf(places: Places, name: string, root: string): Promise<View> {
  const { holds, powers } = await inspect(places, name, root);
  const lines = [`add ${holds}`, ...powers.map((words) => words.replaceAll(root, name))];
  return wantsView(lines.map((words) => ({ words, source: "" })));
}
