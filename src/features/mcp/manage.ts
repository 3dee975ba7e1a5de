// Adding and removing servers, for `snaffle mcp` and the settings page.
import { join } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { readText, realPath, writeAtomically } from "../../base/files.ts";
import { withValue } from "../../base/jsonc.ts";
import { withLock } from "../../base/lock.ts";
import { type Table, valueAt } from "../../config/layers.ts";
import { makePrivateFolder } from "../../config/places.ts";
import { readTable } from "../../config/sources.ts";
import type { Places } from "../../plugin/services.ts";

export const SCOPES = ["local", "project", "user"] as const;
export type Scope = (typeof SCOPES)[number];

export const fileFor = ({ home, workspace }: Places, scope: Scope): string =>
  scope === "project" ? join(workspace, ".mcp.json") : join(home, "mcp.json");

/** Where a scope keeps a server, and what is there now. */
async function slot(places: Places, scope: Scope, name: string) {
  const file = realPath(fileFor(places, scope));
  const content = (await readTable(file)) ?? {};
  const isBare = Object.keys(content).some((key) => !/^(projects$|\$|\/\/)/.test(key));
  const wrapper = ["mcpServers", "servers"].find((key) => key in content) ?? (isBare ? [] : "mcpServers");
  const path = scope === "local" ? ["projects", places.workspace, "mcpServers", name] : [wrapper, name].flat();
  function write(value: Table | undefined): void {
    writeAtomically(file, withValue(readText(file) || "\n", path, value), scope === "project" ? undefined : 0o600);
  }
  return { scope, file, value: valueAt(content, path), write };
}

function locked(places: Places, work: () => Promise<string>): Promise<string> {
  makePrivateFolder(places.home);
  return withLock(fileFor(places, "user"), work);
}

/** `before` runs once nothing stands in the way. */
export const addServer = (places: Places, scope: Scope, name: string, server: Table, before?: () => Promise<void>) =>
  locked(places, async () => {
    if (!/^[a-z\d][\w.-]{0,63}$/i.test(name))
      throw new UsageError("A server's name is up to 64 letters, digits, dots, dashes and underscores.");
    const { file, value, write } = await slot(places, scope, name);
    if (value !== undefined) throw new UsageError(`${name} is already in ${file}. Remove it first.`);
    await before?.();
    write(server);
    return `Added ${name} to ${file}.${scope === "project" ? " It starts once you have run `snaffle trust`." : ""}`;
  });

export const removeServer = (places: Places, scopes: readonly Scope[], name: string) =>
  locked(places, async () => {
    const slots = await Promise.all(scopes.map((scope) => slot(places, scope, name)));
    const [found, other] = slots.filter(({ value }) => value !== undefined);
    if (!found)
      throw new UsageError(
        `Neither mcp.json nor .mcp.json has ${name}. \`snaffle mcp list\` says where each server is.`,
      );
    if (other)
      throw new UsageError(
        `There are several called ${name}. Choose with --scope ${found.scope} or --scope ${other.scope}.`,
      );
    found.write(undefined);
    return `Removed ${name} from ${found.file}.`;
  });
