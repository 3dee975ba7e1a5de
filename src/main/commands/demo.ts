import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { defineSubcommand } from "../cli.ts";
import { MODEL, scriptedProvider } from "../demo/model.ts";
import { FILES } from "../demo/project.ts";
import { asLines, inTerminal } from "../demo/stages.ts";
import { withHost } from "../local.ts";

/** Makes the project, and gives this process a home beside it, so that nothing of the user's is read or written. */
function moveToScratch(): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "snaffle-demo-")));
  process.on("exit", () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  const [home, workspace] = [join(root, "home"), join(root, "bill-splitter")];
  for (const folder of [home, join(workspace, ".snaffle")]) mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(workspace, name), text);

  const { env } = process;
  for (const name of Object.keys(env)) if (/^(SNAFFLE_(?!PLAIN)|XDG_|GIT_)/.test(name)) delete env[name];
  Object.assign(env, { HOME: home, PATH: `${dirname(process.execPath)}:${env.PATH}` });
  return workspace;
}

export default defineSubcommand({
  usage: { demo: "Watch a scripted model fix a test in a throwaway project. It needs no key and no network" },
  flags: { fast: { type: "boolean", help: "Do not pause for reading" } },
  examples: ["snaffle demo", "snaffle demo | less"],
  async run(_, { fast }) {
    const params = { workspace: moveToScratch(), trust: true, settings: { model: MODEL } };
    if (process.stdin.isTTY && process.stdout.isTTY)
      return withHost(await inTerminal(params, !fast), [scriptedProvider(!fast)]);
    // An exit clears the project away, and a signal would not.
    process.on("SIGINT", () => process.exit(130)).on("SIGTERM", () => process.exit(143));
    return withHost((connection) => asLines(connection, params), [scriptedProvider(false)]);
  },
});
