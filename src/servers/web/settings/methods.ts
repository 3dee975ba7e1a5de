// Panels on their way to a client, and actions on their way back.
import { createHmac } from "node:crypto";
import { messageOf, UsageError, UserError } from "../../../base/errors.ts";
import { problemsWith } from "../../../base/validate.ts";
import { loadStandingConfig } from "../../../config/load.ts";
import { placesFor } from "../../../config/places.ts";
import { createSecrets } from "../../../config/secrets.ts";
import { toResult } from "../../../host/agent.ts";
import type { Client, Residence } from "../../../host/resident.ts";
import type { Action } from "../../../plugin/panel.ts";
import type { Params, Result } from "../../../protocol/methods.ts";
import { mapStrings } from "../../../session/events.ts";
import { ensureToken } from "../../token.ts";
import { markSecrets } from "./conceal.ts";
import { EXTENSION_PAGES } from "./extensions.ts";
import { FORM_PAGES, pluginPages } from "./forms.ts";
import { stale } from "./page.ts";
import { RECORD_PAGES } from "./records.ts";

async function groundOf(residence: Residence, workspace = residence.workspace) {
  const { env } = residence;
  const places = placesFor(workspace, env);
  const config = await loadStandingConfig({ places, env });
  const pages = [...FORM_PAGES, ...RECORD_PAGES, ...EXTENSION_PAGES, ...(await pluginPages(config))];
  return { env, places, config, pages };
}

export const listPanels = async (residence: Residence, { workspace }: Params<"settings.panels">) =>
  (await groundOf(residence, workspace)).pages.map(({ name, title, group }) => ({ name, title, group }));

async function open(residence: Residence, { connection }: Client, params: Params<"settings.panel">) {
  const { workspace, panel, scope = "user" } = params;
  const { pages, ...ground } = await groundOf(residence, workspace);
  const page = pages.find(({ name }) => name === panel);
  if (!page) throw new UsageError(`There is no panel called ${panel}. If it is a plugin's, enable that.`);
  const secrets = createSecrets({ ...ground, config: () => ground.config });
  /** A plugin's code runs in here, and what it throws may quote a secret. */
  async function masked<Value>(work: () => Value): Promise<Awaited<Value>> {
    try {
      return mapStrings(await work(), secrets.mask);
    } catch (error) {
      throw Object.assign(error instanceof UserError ? error : new UserError(), {
        message: secrets.mask(messageOf(error)),
      });
    }
  }
  // Keyed, so that an id gives no way to test guesses at a secret in its basis.
  const key = await ensureToken(residence.home);
  const idOf = ({ label, confirm, command, basis }: Action, item = "") =>
    createHmac("sha256", key)
      .update(JSON.stringify([ground.places.workspace, panel, item, label, confirm, command, basis]))
      .digest("hex");
  return { show: () => page.show({ ...ground, secrets, connection, scope }), masked, idOf };
}

export async function showPanel(residence: Residence, client: Client, params: Params<"settings.panel">) {
  const { show, masked, idOf } = await open(residence, client, params);
  function offer(action: Action, item?: string) {
    const { label, input, values, fallbacks, confirm, command } = action;
    return { id: idOf(action, item), label, input: input && markSecrets(input), values, fallbacks, confirm, command };
  }
  return masked(async (): Promise<Result<"settings.panel">> => {
    const { about, warnings = [], views = [], items, actions = [], form, scoped } = await show();
    return {
      about,
      warnings,
      views,
      scoped,
      items: items?.map((item) => ({ ...item, actions: (item.actions ?? []).map((each) => offer(each, item.name)) })),
      actions: actions.map((each) => offer(each)),
      form: form && offer(form),
    };
  });
}

export async function act(residence: Residence, client: Client, params: Params<"settings.act">) {
  const { input = {}, session = "" } = params;
  const { show, masked, idOf } = await open(residence, client, params);
  const result = await masked(async () => {
    const { items = [], actions = [], form } = await show();
    const [action, twin] = [{ name: "", actions: form ? [...actions, form] : actions }, ...items].flatMap((item) =>
      (item.actions ?? []).filter((each) => idOf(each, item.name) === params.action),
    );
    if (!action) throw stale();
    if (twin) throw new UserError(`Two actions called ${action.label} cannot be told apart. Give each a basis.`);
    const [problem] = action.input && action !== form ? problemsWith(action.input, input) : [];
    if (problem) throw new UsageError(problem.message);
    if (!action.command) return toResult(await action.run?.(input));
    const agent = await residence.host.pool.find(session);
    const [, name = "", argument = ""] = /^\/?(\S*)\s*(.*)$/s.exec(action.command)!;
    // Its questions must not outlast the page that would answer them.
    let running = true;
    client.onClose(() => void (running && agent.interrupt()));
    return agent.runCommand(name, argument).finally(() => (running = false));
  });
  const { pool, announce } = residence.host;
  await Promise.allSettled((await pool.all()).map((agent) => agent.reloadSettings()));
  announce({ topic: "settings" });
  return result;
}
