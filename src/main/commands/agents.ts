import { resolve } from "node:path";
import { faultText } from "../../agents/definition/parse.ts";
import { importAgents } from "../../agents/import.ts";
import { locate } from "../../base/files.ts";
import { formatCost, formatTime } from "../../base/format.ts";
import { count, inert, oneLine, shellQuote } from "../../base/text.ts";
import { makePrivateFolder, placesFor } from "../../config/places.ts";
import { wantsView } from "../../config/trust.ts";
import type { AgentSummary } from "../../protocol/groups/agents.ts";
import type { Connection } from "../../protocol/methods.ts";
import { COUNT_FLAG, defineSubcommand, type FlagValues, JSON_FLAG } from "../cli.ts";
import { reachDaemon } from "../daemon-control.ts";
import { printLine, printListing, printOutcome, printTable, printText, printView } from "../output.ts";
import { withAgents } from "./agents/reach.ts";
import { askOnTerminal, runAgent } from "./agents/run.ts";

const FLAGS = {
  workspace: { type: "string", value: "DIR", help: "new: the folder that it works in" },
  project: { type: "boolean", help: "new: keep it in this project's .snaffle/agents" },
  thread: { type: "string", value: "NAME", help: "run: in this thread, and not in the main conversation" },
  new: { type: "boolean", help: "run: start the conversation afresh" },
  limit: { ...COUNT_FLAG, help: "log: this many runs (20)" },
  force: { type: "boolean", help: "revert: overwrite later edits that clash" },
  yes: { type: "boolean", short: "y", help: "approve: do not ask first" },
  json: JSON_FLAG,
} as const;

const USAGE = {
  "agents [list]": "Show the agents, what is broken and what waits for you",
  "agents new NAME [ROLE...]": "Make an agent",
  "agents run NAME MESSAGE...": "Print its reply. This starts the daemon",
  "agents log NAME": "Show its runs",
  "agents history NAME [ID]": "Show the changes to its own files, or the diff of one change or run",
  "agents revert NAME ID": "Take back a change, or what a run did to files",
  "agents approve NAME": "Look at what it asks for, and grant that",
  "agents refuse NAME": "Put back what it had before",
  "agents remove NAME": "Retire it. Its folder is kept in agents-removed",
  "agents import [FOLDER]": "Copy agents from Gum Drops, by default from ~/.gumdrops",
};

function list(agents: AgentSummary[], json?: boolean): void {
  const row = ({ id, state, spentToday, description, title, name }: AgentSummary) => [
    id,
    state,
    formatCost(spentToday),
    oneLine(description ?? title ?? name, 70),
  ];
  printTable(json, agents, ["AGENT", "STATE", "TODAY", "ABOUT"], row);
  for (const { id, faults, pending } of json ? [] : agents) {
    for (const fault of faults) printLine(inert(faultText(fault)));
    if (pending.length > 0)
      printLine(inert(`${id} asks for more rights. See: snaffle agents approve ${shellQuote(id)}`));
  }
}

async function review(name: string, approve: boolean, yes?: boolean): Promise<number> {
  const { id, pending, revision, folder } = await withAgents(({ call }) => call("agents.get", { agent: name }));
  if (pending.length === 0) return (printLine(inert(`Nothing waits for you in ${id}.`)), 0);
  const view = wantsView(
    pending.map(({ key, from, to }) => ({ words: `${key}: ${to}`, source: `now ${oneLine(from, 200)}` })),
  );
  const choices = [
    { id: "yes", label: "Grant it" },
    { id: "no", label: "Leave it waiting" },
  ];
  if (yes || !approve) printView(view);
  else if ((await askOnTerminal({ title: `${folder} asks for:`, view, choices }))?.choice !== "yes")
    return (process.stderr.write("Nothing was granted. --yes grants it without asking.\n"), 1);
  await withAgents(({ call }) => call("agents.review", { agent: id, revision, approve }));
  return (printLine(approve ? "Granted." : "Refused, and put back."), 0);
}

function importFrom(given: string, json?: boolean): number {
  const places = placesFor(".", process.env);
  makePrivateFolder(places.home);
  const results = importAgents(locate(given, places), places);
  const lines = results.flatMap(({ name, folder, notes }) => [
    `${name}: ${folder ? `imported to ${folder}` : "not imported"}`,
    ...notes.map((note) => `  ${note}`),
  ]);
  printText(json, results, lines.join("\n"));
  return results.some(({ folder }) => folder) ? 0 : 1;
}

async function manage(
  { call }: Connection,
  action: string,
  agent: string,
  rest: string,
  flags: FlagValues<typeof FLAGS>,
) {
  const { json, force } = flags;
  if (action === "list") return list(await call("agents.list", {}), json);
  if (action === "remove")
    return call("agents.remove", { agent }).then(() =>
      printLine("Removed. Its folder is in agents-removed, in the snaffle home."),
    );
  if (action === "new") {
    const where = {
      workspace: flags.workspace && resolve(flags.workspace),
      project: flags.project ? resolve(".") : undefined,
    };
    const made = await call("agents.create", { name: agent, role: rest, ...where });
    const text = `Made ${made.folder}/AGENT.md. Try it: snaffle agents run ${shellQuote(made.id)} "Hello."`;
    return printText(json, made, text);
  }
  if (action === "revert") return printOutcome(await call("agents.revert", { agent, change: rest, force }));
  if (rest) {
    const files = await call("agents.diff", { agent, change: rest });
    return printListing(json, files, () =>
      files.length > 0 ? { type: "diff", files } : { type: "text", text: "It changed no files." },
    );
  }
  if (action === "history") {
    const versions = await call("agents.history", { agent });
    return printTable(json, versions, ["ID", "WHEN", "BY", "FILE"], ({ id, at, by, file }) => [
      id,
      formatTime(at),
      by,
      file,
    ]);
  }
  const turns = await call("agents.log", { agent, limit: Number(flags.limit ?? 20) });
  return printTable(
    json,
    turns,
    ["ID", "WHEN", "OUTCOME", "COST", "CHANGED", "MESSAGE"],
    ({ id, at, outcome, cost, filesChanged, thread, message }) => [
      id,
      formatTime(at),
      outcome,
      formatCost(cost),
      count(filesChanged.length, "file"),
      oneLine(thread ? `[${thread}] ${message}` : message, 60),
    ],
  );
}

export default defineSubcommand({
  usage: USAGE,
  flags: FLAGS,
  examples: ['snaffle agents run builder "Make an agent that tells me what changed in ~/code/app each morning."'],
  async run([action = "list", agent = "", ...words], flags) {
    const rest = words.join(" ").trim();
    const { json, thread } = flags;
    if (action === "import") return importFrom(agent || "~/.gumdrops", json);
    if (action === "approve" || action === "refuse") return review(agent, action === "approve", flags.yes);
    if (action === "run") return runAgent(await reachDaemon(), { agent, text: rest, thread, json, fresh: flags.new });
    return withAgents((connection) => manage(connection, action, agent, rest, flags));
  },
});
