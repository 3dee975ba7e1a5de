import { UsageError } from "../../base/errors.ts";
import { loadStandingConfig } from "../../config/load.ts";
import { placesFor } from "../../config/places.ts";
import { grantTrust, revokeTrust, wantsView } from "../../config/trust.ts";
import { defineSubcommand, JSON_FLAG, WORKSPACE_FLAG } from "../cli.ts";
import { printLine, printView } from "../output.ts";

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
  async run(args, { show, revoke, json, workspace: folder = "." }) {
    if (args.length > 0 || (show && revoke))
      throw new UsageError("Write: snaffle trust [--show | --revoke] [--workspace DIR].");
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
    if (json) {
      const wants = request.wants.map((want) => ({
        kind: want.kind,
        words: want.words,
        source: want.source,
        granted: !pending.includes(want),
      }));
      return printLine(JSON.stringify({ workspace, trusted, wants }, null, 2));
    }
    printLine(
      `${workspace} is ${trusted ? "" : "not "}trusted.${request.wants.length === 0 ? " Its files ask for nothing." : ""}`,
    );
    const granted = request.wants.filter((want) => !pending.includes(want));
    for (const [heading, wants] of [
      ["It may:", granted],
      ["Once you run `snaffle trust`, it may:", pending],
    ] as const) {
      if (wants.length === 0) continue;
      printLine(heading);
      printView(wantsView(wants));
    }
  },
});
