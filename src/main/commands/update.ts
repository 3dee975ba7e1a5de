import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { defineSubcommand } from "../cli.ts";
import { ownHome, runningDaemon } from "../daemon-control.ts";
import { printLine } from "../output.ts";
import { install } from "../update/install.ts";
import { installation, newerCommit } from "../update/installation.ts";
import { noteLook } from "../update/notice.ts";

export default defineSubcommand({
  usage: { "update [GIT_URL]": "Install the latest snaffle from the repository that this one came from, or another" },
  flags: { check: { type: "boolean", help: "Only say whether there is a newer one" } },
  examples: ["snaffle update", "snaffle update --check"],
  async run([given], { check }) {
    const installed = installation();
    const url = given && existsSync(given) ? resolve(given) : (given?.replace(/^git\+/, "") ?? installed.url);
    if (!url) throw new UsageError("This snaffle does not know where it came from. Say where: snaffle update GIT_URL");
    const newer = newerCommit(installed, url);
    if (check && !given) noteLook(ownHome(), newer && installed.commit);
    if (!newer) return printLine("snaffle is up to date.");
    if (check) return printLine(`There is a newer snaffle, at commit ${newer.slice(0, 7)}.`);
    // The build removes the chunks of the version that is running, so nothing may load after it.
    const daemon = await runningDaemon();
    await install(installed, url, newer);
    printLine(`Updated to commit ${newer.slice(0, 7)}.`);
    if (daemon) printLine("The daemon still runs the old one, until `snaffle daemon restart`.");
  },
});
