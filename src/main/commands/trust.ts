import { dirname, join } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { loadStandingConfig } from "../../config/load.ts";
import { placesFor } from "../../config/places.ts";
import { grantTrust, revokeTrust, type Want, wantsView } from "../../config/trust.ts";
import { defineSubcommand, JSON_FLAG, WORKSPACE_FLAG } from "../cli.ts";
import { printJson, printLine, printView } from "../output.ts";

/** In a folder that is trusted, what an agent newly asks for is approved on its own. */
async function heldByDaemon(wants: Want[], workspace: string): Promise<Want[]> {
  const asked = wants.filter(({ source }) => source.startsWith(".snaffle/agents/"));
  if (asked.length === 0) return [];
  const { withAgents } = await import("./agents/reach.ts");
  const agents = await withAgents(({ call }) => call("agents.list", {}));
  const waiting = agents.flatMap(({ folder, pending }) => (pending.length > 0 ? folder : []));
  return asked.filter(({ source }) => waiting.includes(join(workspace, dirname(source))));
}

export default defineSubcommand({
  usage: {
    trust: "Allow what this folder's files ask for now. A later change that asks for more is held back again",
    "trust --show": "Say what they ask for, and allow nothing",
    "trust --revoke": "Take the trust back",
  },
  flags: {
    show: { type: "boolean", help: "Only show what the folder wants" },
    revoke: { type: "boolean", help: "Stop trusting the folder" },
    json: JSON_FLAG,
    workspace: WORKSPACE_FLAG,
  },
  examples: ["snaffle trust", "snaffle trust --revoke"],
  async run(_, { show, revoke, json, workspace: folder = "." }) {
    if (show && revoke) throw new UsageError("Choose one of --show and --revoke.");
    const places = placesFor(folder, process.env);
    const { workspace } = places;
    if (revoke) {
      const was = await revokeTrust(places);
      return printLine(
        json
          ? JSON.stringify({ workspace, trusted: false })
          : `${workspace} ${was ? "is no longer" : "was not"} trusted.`,
      );
    }

    const load = () => loadStandingConfig({ places, env: process.env });
    if (!show) await grantTrust(places, (await load()).request);
    const { request, pending, trusted } = await load();
    const held = trusted ? await heldByDaemon(request.wants, workspace) : [];
    const granted = request.wants.filter((want) => !pending.includes(want) && !held.includes(want));
    if (json) {
      const wants = request.wants.map((want) => ({
        kind: want.kind,
        words: want.words,
        source: want.source,
        granted: granted.includes(want),
      }));
      return printJson({ workspace, trusted, wants });
    }
    printLine(
      `${workspace} is ${trusted ? "" : "not "}trusted.${request.wants.length === 0 ? " Its files ask for nothing." : ""}`,
    );
    for (const [heading, wants] of [
      ["It may:", granted],
      ["Once you run `snaffle trust`, it may:", pending],
      ["Once you run `snaffle agents approve NAME`, it may:", held],
    ] as const) {
      if (wants.length === 0) continue;
      printLine(heading);
      printView(wantsView(wants));
    }
  },
});
