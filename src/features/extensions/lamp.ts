// Lamps: tools in any language, one sandboxed process a call.
import { existsSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import * as T from "../../base/json-schema.ts";
import { createCapture } from "../../base/capture.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { locate } from "../../base/files.ts";
import { Choice, Closed } from "../../base/schema.ts";
import { readTable } from "../../config/sources.ts";
import { runFilter } from "../../plugin/filter.ts";
import type { EnabledPlugin } from "../../plugin/found.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Limits } from "../../plugin/services.ts";
import type { Tool } from "../../plugin/tool.ts";

/** Linux starts no program with a longer variable. */
const MOST_VARIABLE_BYTES = 120_000;
const LONGEST_TOOL_NAME = 64;

const paths = T.Optional(
  T.Array(T.String({ pattern: "^[^*?]+(/\\*\\*?)?$", title: "a file or a folder, not a glob" })),
);
const Lamp = T.Object({
  description: T.Optional(T.String()),
  kind: T.Optional(Choice(["exec"])),
  command: T.String({ minLength: 1 }),
  timeout: T.Optional(T.Number({ exclusiveMinimum: 0, title: "a number of seconds" })),
  caps: T.Optional(
    Closed(
      {
        read: paths,
        write: paths,
        network: T.Optional(
          T.Array(T.String({ pattern: "^(\\*\\.)?[\\w.-]+(:\\d+)?$", title: "a host, such as api.example.com" })),
        ),
      },
      { title: 'an object such as {"read": ["."], "write": [], "network": []}' },
    ),
  ),
  tools: T.Array(
    Closed({
      name: T.String({ pattern: "^[\\w-]+$", title: "made of letters, digits, _ and -" }),
      description: T.String(),
      parameters: T.Optional(T.Object({ type: Choice(["object"]) })),
      readonly: T.Optional(T.Boolean()),
    }),
    { minItems: 1 },
  ),
});
export type Lamp = T.Static<typeof Lamp>;

const toolName = (lamp: string, tool: string) => `lamp__${lamp}__${tool}`.replace(/[^\w-]/g, "_");

export async function readLamp(root: string, name = basename(root)): Promise<Lamp | undefined> {
  const file = join(root, "lamp.json");
  const lamp = (await readTable(file)) as Lamp | undefined;
  if (!lamp) return undefined;
  const problems = (await import("../../base/validate.ts")).problemsWith(Lamp, lamp).map(({ message }) => message);
  const names = problems.length > 0 ? [] : lamp.tools.map((tool) => toolName(name, tool.name));
  for (const [index, each] of names.entries()) {
    if (each.length > LONGEST_TOOL_NAME) problems.push(`${each} is longer than ${LONGEST_TOOL_NAME} characters.`);
    if (names.indexOf(each) < index) problems.push(`Two tools are called ${each}.`);
  }
  if (problems.length > 0) throw new UserError(`${file}: ${problems.join(" ")}`);
  return lamp;
}

export const reviewLamp = (root: string): Promise<string> =>
  readLamp(root).then(
    (lamp) =>
      lamp
        ? `This lamp's manifest is valid. To try it, run its command in its folder with LAMP_TOOL and LAMP_ARGS set. Only the user can turn it on: /plugins enable ${basename(root)}`
        : "This lamp's manifest is empty.",
    (error: unknown) => `This lamp is not valid. ${messageOf(error)}`,
  );

async function limitsFor(
  api: PluginApi,
  root: string,
  caps: NonNullable<Lamp["caps"]>,
  readonly: boolean,
): Promise<Limits> {
  if ((await api.exec.sandbox()) === "none")
    throw new UserError(
      "Lamps run only in the sandbox, which holds them to their caps. `snaffle doctor` says why there is none.",
    );
  const [read, write] = [caps.read, caps.write].map((list = []) =>
    list.map((path) => locate(path.replace(/\/\*\*?$/, ""), api.places)),
  );
  for (const path of readonly ? [] : write!)
    if (!existsSync(path) && api.exec.boundary.accessTo(path) === "write") mkdirSync(path, { recursive: true });
  const isListed = (name: string) =>
    caps.network?.some(
      (each) => each.toLowerCase() === name || (each.startsWith("*.") && name.endsWith(each.slice(1))),
    );
  return {
    read: [root, ...read!, ...write!],
    write: readonly ? [] : write,
    // The user's deny rules hold for lamps too.
    reaches: async (host, port) =>
      [host, `${host}:${port}`].some(isListed) &&
      (await api.gate.judge([{ kind: "network", host, port }], "yolo")).decision !== "deny",
  };
}

export function lampTools(api: PluginApi, { name: lampName, root }: EnabledPlugin, lamp: Lamp): Tool[] {
  const { command, timeout = 60, caps = {} } = lamp;
  return lamp.tools.map(({ name, description, parameters, readonly = false }): Tool => ({
    name: toolName(lampName, name),
    description,
    input: { properties: {}, type: "object", ...parameters },
    effects: () => [{ kind: "external", name: toolName(lampName, name), readOnly: readonly }],
    preview: (args) => ({ type: "text", text: JSON.stringify(args, null, 2) }),
    async run(args, { signal }) {
      const input = JSON.stringify(args);
      const fitting = Buffer.byteLength(input) <= MOST_VARIABLE_BYTES && { LAMP_ARGS: input };
      const { exitCode, stdout, stderr, notes, cut } = await runFilter(api.exec, {
        command,
        input,
        cwd: root,
        seconds: timeout,
        signal,
        env: { LAMP_TOOL: name, LAMP_DIR: root, LAMP_WORKSPACE: api.places.workspace, ...fitting },
        limits: await limitsFor(api, root, caps, readonly),
      });
      const capture = createCapture(api.session.blobs.folder);
      capture.add(api.secrets.mask(stdout));
      const stopped = signal.aborted ? "Interrupted by the user." : `Stopped after ${timeout} s.`;
      const failure = exitCode === 0 ? [] : [stderr, exitCode === null ? stopped : `Exit code ${exitCode}`];
      const lines = [capture.finish(), cut && "[Output past 1 MB was dropped.]", ...notes, ...failure];
      return { content: lines.filter(Boolean).join("\n"), isError: exitCode !== 0 };
    },
  }));
}
