// The panels for what extends the agent. Each calls what its subcommand calls.
import { basename } from "node:path";
import { UsageError, UserError } from "../../../base/errors.ts";
import * as T from "../../../base/json-schema.ts";
import { Choice, Dictionary } from "../../../base/schema.ts";
import { oneLine } from "../../../base/text.ts";
import { type Table, withEntries } from "../../../config/layers.ts";
import { declaredServers } from "../../../config/mcp.ts";
import { addPlugins } from "../../../features/extensions/add.ts";
import type { Schema } from "../../../features/extensions/settings.ts";
import { disablePlugin, listPlugins, removePlugin } from "../../../features/extensions/shelf.ts";
import * as lsp from "../../../features/lsp/manage.ts";
import { learnCredentials } from "../../../features/mcp/credentials.ts";
import { userFiles } from "../../../features/mcp/index.ts";
import * as mcp from "../../../features/mcp/manage.ts";
import { findSkills } from "../../../features/skills/find.ts";
import { install } from "../../../features/skills/install.ts";
import { removeSkills } from "../../../features/skills/remove.ts";
import { shelvesFor } from "../../../features/skills/shelves.ts";
import type { Action, Item } from "../../../plugin/panel.ts";
import { list, secret, text, url } from "../../../plugin/sections/fields.ts";
import { changesIn } from "./conceal.ts";
import type { Page } from "./page.ts";

/** An action whose `run` knows the type of its input. */
const withInput = <Input extends T.TSchema>(
  label: string,
  input: Input,
  run: (input: T.Static<Input>) => Promise<string>,
) => ({ label, input, run }) as Action;

const removal = (name: string, basis: unknown, run: Action["run"]): Action => ({
  label: "Remove",
  confirm: `Remove ${name}?`,
  basis,
  run,
});

const McpInput = T.Object({
  name: T.String(),
  scope: T.Optional(
    Choice(mcp.SCOPES, {
      default: "local",
      description: "local: yours, here. user: yours, everywhere. project: in .mcp.json",
    }),
  ),
  command: text("The program of a local server"),
  args: list("Its arguments"),
  url: url("The address of a remote one"),
  env: T.Optional(Dictionary(secret("A variable for its process"))),
  headers: T.Optional(Dictionary(secret("A header for its requests"))),
});

const mcpServers: Page["show"] = async (context) => {
  const { places } = context;
  const ground = { ...context.config, places };
  const { declared, faults } = await declaredServers(ground, userFiles(ground));
  const items = declared.map((server): Item => {
    learnCredentials(context, server);
    const { name, value, source, scope, held } = server;
    const own = mcp.SCOPES.find((each) => each === scope && mcp.fileFor(places, each) === source);
    // Arguments and the rest of an address often hold a key.
    const target = URL.parse(String(value.url))?.host ?? basename(String(value.command ?? "").split(" ")[0]!);
    return {
      name,
      tag: scope,
      state: held() ? "skipped" : undefined,
      detail: held() ?? `${target} · ${source}`,
      actions: [
        ...(value.url && !held() ? [{ label: "Sign in", command: `mcp login ${name}`, basis: server }] : []),
        ...(own ? [removal(name, server, () => mcp.removeServer(places, [own], name))] : []),
      ],
    };
  });
  const add = withInput("Add a server", McpInput, ({ name, scope = "local", ...given }) => {
    if (!given.command === !given.url) throw new UsageError("Give either a command or a URL.");
    const { changes, store } = changesIn(places, `${scope} ${places.workspace}`, McpInput as Schema, {}, given, [name]);
    const server = withEntries<Table>({}, changes)[name] as Table;
    return mcp.addServer(places, scope, name, { type: given.url ? "http" : "stdio", ...server }, store);
  });
  return {
    about: "Servers that lend the agent tools. Those of Claude Code and Codex are used as they are.",
    warnings: [...faults, ...ground.found.faults.flatMap(({ kind, message }) => (kind === "mcp" ? message : []))],
    items,
    actions: [add, ...(items.length > 0 ? [{ label: "Check them", command: "mcp" }] : [])],
  };
};

const SCOPES = ["user", "project"] as const;
const LspInput = T.Object({
  name: T.String({ description: `One of ${lsp.PRESET_NAMES}. Any other needs a command and languages` }),
  scope: T.Optional(Choice(SCOPES, { default: "user" })),
  command: list("The program, and then its arguments"),
  languages: list("File endings and their language ids, such as .rb=ruby"),
});

const languageServers: Page["show"] = async ({ places, env }) => ({
  about: "With one, the agent hears of the errors that each edit brings, and can follow symbols.",
  items: (await lsp.listServers(places, env)).map((row) => {
    const scope = SCOPES.find((each) => "source" in row && row.source === lsp.fileFor(places, each));
    return {
      name: row.name,
      state: row.state as Item["state"],
      tag: scope,
      detail: row.state === "ok" ? Object.keys(row.languages).join(" ") : row.detail,
      actions: scope && [removal(row.name, row, () => lsp.removeServer(places, scope, row.name))],
    };
  }),
  actions: [
    withInput("Add a server", LspInput, ({ name, scope = "user", command = [], languages = [] }) =>
      lsp.addServer(places, env, scope, name, command, languages),
    ),
  ],
});

const SourceInput = T.Object({
  source: T.String({ description: "A folder or a git URL" }),
  names: list("Which ones to take from it. Without any, all that it holds"),
});

const skills: Page["show"] = ({ places, env, config }) => {
  const { skills: usable, skipped } = findSkills(shelvesFor(places, env, config.found.plugins));
  const actionsFor = (name: string, path: string) =>
    path.startsWith(`${places.home}/skills/`) ? [removal(name, path, () => removeSkills(places, [name]))] : [];
  return {
    about: "Instructions that are loaded when they are needed. Those that you add work in every project.",
    items: [
      ...[...usable.values()].map(({ name, scope, description, path }) => ({
        name,
        tag: scope,
        detail: oneLine(description, 200),
        actions: actionsFor(name, path),
      })),
      ...skipped.map(({ name, state, path, reason }) => ({
        name,
        state,
        detail: `${path}: ${reason}`,
        actions: actionsFor(name, path),
      })),
    ],
    actions: [
      withInput("Add skills", SourceInput, ({ source, names = [] }) => install(source, { places, env, names })),
    ],
  };
};

const plugins: Page["show"] = async ({ places, env }) => ({
  about: "A plugin or a lamp is off until you have seen what it will do, and turned it on.",
  items: (await listPlugins(places)).map(({ name, scope, enabled, changed, holds, fault }, at, all) => ({
    name,
    tag: `${scope} · ${changed ? "changed since it was turned on" : enabled ? "on" : "off"}`,
    state: fault ? "broken" : enabled && !changed ? "ok" : "skipped",
    detail: fault ?? holds,
    // A name means the project's plugin, where there is one.
    actions:
      all.findLastIndex((each) => each.name === name) > at
        ? []
        : [
            ...(!fault && (changed || !enabled)
              ? [{ label: "Turn on", command: `plugins enable ${name}`, basis: scope }]
              : []),
            ...(enabled ? [{ label: "Turn off", run: () => disablePlugin(places, name) }] : []),
            ...(scope === "user" ? [removal(name, scope, () => removePlugin(places, name))] : []),
          ],
  })),
  actions: [
    withInput("Add a plugin", SourceInput, async ({ source, names = [] }) => {
      const lines: string[] = [];
      const added = await addPlugins(places, env, source, names, (line) => lines.push(line));
      if (!added) throw new UserError(lines.join("\n"));
      return lines.join("\n").replace(/ until you run: .*/g, " until you turn it on.");
    }),
  ],
});

export const EXTENSION_PAGES: Page[] = [
  { name: "mcp", title: "MCP servers", group: "Extensions", show: mcpServers },
  { name: "lsp", title: "Language servers", group: "Extensions", show: languageServers },
  { name: "skills", title: "Skills", group: "Extensions", show: skills },
  { name: "plugins", title: "Plugins and lamps", group: "Extensions", show: plugins },
];
