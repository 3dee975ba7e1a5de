import { statSync, watchFile } from "node:fs";
import { UsageError } from "../../base/errors.ts";
import { parseJson } from "../../base/json.ts";
import { count, inert, oneLine } from "../../base/text.ts";
import { describer, EVENT_LAYERS, type TraceLine } from "../../client/trace.ts";
import { placesFor } from "../../config/places.ts";
import type { Provider } from "../../plugin/model.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Places } from "../../plugin/services.ts";
import type { Event } from "../../protocol/events.ts";
import { daemonLogPath, type LogEntry } from "../../servers/log.ts";
import { findSession, logPath, readEvents } from "../../session/shelf.ts";
import { readLines } from "../../session/store.ts";
import { storedSession } from "../../session/stored.ts";
import { formatTrace } from "../../ui/print/trace.ts";
import { defineSubcommand, oneOf, WORKSPACE_FLAG } from "../cli.ts";
import { printLine } from "../output.ts";

const DAEMON_LAYERS = ["rpc", "http", "daemon"];
const isStep = (event: Event) => event.type === "model.responded" && !event.aside;

interface Row {
  at: number;
  raw: string;
  line?: TraceLine;
}

/** Each call gives the rows for the lines that the file has gained. */
function tail<Entry extends { at: number }>(
  path: string,
  describe: (entry: Entry) => TraceLine | undefined,
): () => Row[] {
  let position = 0;
  return () => {
    // A log that has turned over starts again.
    if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) < position) position = 0;
    return [...readLines(path, position)].flatMap((raw) => {
      position += Buffer.byteLength(raw) + 1;
      const entry = parseJson(raw) as Entry | undefined;
      return entry ? [{ at: entry.at, raw, line: describe(entry) }] : [];
    });
  };
}

/** The wire's own code makes the body, from the log as it stood before that reply. */
async function requestOf({ home, workspace }: Places, id: string, step: string): Promise<Buffer> {
  const replies = [...readEvents(home, id)].filter(isStep);
  const reply = replies[Number(step) - 1];
  if (reply?.type !== "model.responded")
    throw new UsageError(`There is no step "${step}": the session has ${count(replies.length, "step")}.`);
  const session = storedSession(home, id, reply.seq - 1);
  const [{ withSession }, { providers }, { openModel }] = await Promise.all([
    import("../local.ts"),
    import("../../providers/index.ts"),
    import("../../host/models.ts"),
  ]);
  return withSession({ workspace, settings: { model: reply.model, api_key: "none" } }, async (_, api) => {
    const registered: Provider[] = [];
    await providers.setup(
      Object.assign(Object.create(api) as PluginApi, {
        session,
        provider: (provider: Provider) => registered.push(provider),
      }),
    );
    const model = await openModel(registered, reply.model);
    return model.bodyOf!({ ...session.prompt, thinking: session.standing.choices.thinking, cacheKey: id });
  });
}

export default defineSubcommand({
  usage: { "trace [ID]": "One line for each thing that happened in a session, by default this folder's latest" },
  flags: {
    follow: { type: "boolean", short: "f", help: "Keep printing as it goes on" },
    layer: {
      type: "string",
      multiple: true,
      value: "LAYER",
      help: `${EVENT_LAYERS.join(", ")}; or the daemon's ${DAEMON_LAYERS.join(", ")}`,
    },
    direction: {
      type: "string",
      value: "in|out",
      choices: ["in", "out"],
      help: "Only what came to snaffle, or went from it",
    },
    raw: { type: "boolean", help: "Print the logs' own JSON lines" },
    request: { type: "string", value: "STEP", help: "Print the body of that step's request" },
    workspace: WORKSPACE_FLAG,
  },
  examples: ["snaffle trace --follow", "snaffle trace --layer rpc,http", "snaffle trace --request 3 | jq .messages"],
  async run([wanted], flags) {
    const places = placesFor(flags.workspace ?? ".", process.env);
    const layers = await Promise.all(
      (flags.layer ?? [])
        .flatMap((list) => list.split(","))
        .map((layer) => oneOf(layer, [...EVENT_LAYERS, ...DAEMON_LAYERS], "--layer")),
    );
    const { direction } = flags;
    const wholeDaemon =
      !wanted && !flags.request && layers.length > 0 && layers.every((layer) => DAEMON_LAYERS.includes(layer));
    const id = wholeDaemon ? undefined : findSession(places.home, places.workspace, wanted ?? "latest");
    if (flags.request) return printLine(String(await requestOf(places, id!, flags.request)));

    const fromDaemon = (entry: LogEntry) => (wholeDaemon || entry.session === id ? (entry as TraceLine) : undefined);
    const sources = new Map<string, (entry: never) => TraceLine | undefined>([
      [daemonLogPath(places.home), fromDaemon],
    ]);
    if (id) sources.set(logPath(places.home, id), describer());
    const tails = [...sources].map(([path, describe]) => tail(path, describe));

    function printNew(): void {
      for (const { at, raw, line } of tails.flatMap((next) => next()).sort((a, b) => a.at - b.at)) {
        if (!line || (direction && line.direction !== direction) || (layers.length > 0 && !layers.includes(line.layer)))
          continue;
        printLine(flags.raw ? raw : formatTrace(at, { ...line, text: inert(oneLine(line.text, 160)) }));
      }
    }
    printNew();
    if (!flags.follow) return;
    for (const path of sources.keys()) watchFile(path, { interval: 100 }, printNew);
    await new Promise(() => {});
  },
});
