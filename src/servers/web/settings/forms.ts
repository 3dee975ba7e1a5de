// The panels that edit a config.toml: the built-in settings by subject, and each plugin's own.
import { isDeepStrictEqual } from "node:util";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { settingsProblems } from "../../../config/check.ts";
import {
  entriesOf,
  type Entry,
  isTable,
  keyName,
  mergeLayers,
  type Table,
  valueAt,
  withEntries,
} from "../../../config/layers.ts";
import { type Config, loadStandingConfig } from "../../../config/load.ts";
import { changeSettings, overriddenBy } from "../../../config/manage.ts";
import { configFile } from "../../../config/places.ts";
import { storedSecrets } from "../../../config/secret-store.ts";
import { fromToml } from "../../../config/sources.ts";
import { rulesIn } from "../../../engine/gate/rules/syntax.ts";
import { importModule } from "../../../features/extensions/load.ts";
import { type Schema, settingsFor } from "../../../features/extensions/settings.ts";
import type { Action, Item } from "../../../plugin/panel.ts";
import type { Secrets } from "../../../plugin/services.ts";
import { type SecretRef, SettingsSchema } from "../../../plugin/settings.ts";
import { mapStrings } from "../../../session/events.ts";
import { changesIn, conceal } from "./conceal.ts";
import { type Content, type Context, type Page, stale } from "./page.ts";

interface Part {
  schema: Schema;
  /** The table that the schema describes. */
  root: string[];
  /** Throws where the table would be unfit. `resolve` also knows the keys that have just been typed. */
  check(values: Table, fallbacks: Table, resolve: Secrets["resolve"]): unknown;
}

async function formFor(
  { places, env, config, scope, secrets }: Context,
  { schema, root, check }: Part,
): Promise<Action> {
  const file = configFile(places, scope);
  const partOf = (values: unknown): Table =>
    Object.fromEntries(
      Object.entries(valueAt(values, root) ?? {}).filter(
        ([key]) => !schema.properties || Object.hasOwn(schema.properties, key),
      ),
    );
  async function read() {
    const saved = partOf(await fromToml(file));
    const references = entriesOf(saved).map(({ value }) => isTable(value) && value.secretRef);
    // A key that is typed into the form changes the store, and may leave the file as it was.
    const keys = [...storedSecrets(places)].filter(
      ([name, { renewal }]) => !renewal && references.includes(`secret:${name}`),
    );
    return { file, saved, keys };
  }
  const basis = await read();
  const values = mapStrings(conceal(basis.saved, schema, root) as Table, secrets.mask);
  const fallbacks = partOf(mergeLayers(config.layers.filter(({ source }) => source !== file)));

  async function run(input: Table): Promise<string> {
    const { changes, typedFor, store } = changesIn(places, file, schema, values, input, root);
    if (changes.length === 0) return "Nothing has changed.";
    const isLiteralKey = ({ path, value }: Entry) => {
      const alone = withEntries({}, [{ path: path.slice(root.length), value }]);
      return !isDeepStrictEqual(conceal(alone, schema, root), alone);
    };
    const key = scope === "project" && changes.find(isLiteralKey);
    if (key) throw new UsageError(`${keyName(key.path)} holds a secret, which does not belong in a project's file.`);
    const bare = changes.map(({ path, value }) => ({ path: path.slice(root.length), value }));
    // A list that is changed replaces the old one, even where lists add up across layers.
    const cleared = withEntries(
      basis.saved,
      bare.map(({ path }) => ({ path, value: undefined })),
    );
    const resolve: Secrets["resolve"] = async (given) => typedFor(given as SecretRef) ?? secrets.resolve(given);
    await check(JSON.parse(JSON.stringify(withEntries(cleared, bare))), fallbacks, resolve);
    await changeSettings(places, scope, changes, async () => {
      if (!isDeepStrictEqual(await read(), basis)) throw stale();
      await store();
    });
    const after = await loadStandingConfig({ places, env });
    const beaten = changes.flatMap(({ path }) => {
      const winner = overriddenBy(after, places, scope, keyName(path));
      return winner ? `${winner} sets ${keyName(path)} too, and wins.` : [];
    });
    return [`Saved in ${file}.`, ...beaten].join(" ");
  }
  return { label: "Save", input: schema, values, fallbacks: conceal(fallbacks, schema, root) as Table, basis, run };
}

const KEYS = SettingsSchema.properties as Record<string, Schema>;

function checkSettings(values: Table): void {
  const [problem] = settingsProblems(values);
  if (problem) throw new UsageError(problem.message);
  const layers = [{ source: "this form", values }];
  rulesIn(mergeLayers(layers), layers);
}

/** A plugin's table has its own panel, and `mcp_config` is for one run. */
const placed = new Set(["plugins", "mcp_config"]);

function formPage(name: string, title: string, keys: string[], more: Page["show"]): Page {
  for (const key of keys) placed.add(key);
  const schema = { properties: Object.fromEntries(keys.map((key) => [key, KEYS[key]!])) };
  const show: Page["show"] = async (context) => ({
    scoped: true,
    warnings: context.config.warnings,
    form: await formFor(context, { schema, root: [], check: checkSettings }),
    ...(await more(context)),
  });
  return { name, title, group: "Configuration", show };
}

const wizard = [{ label: "Set up a provider", command: "setup" }];

async function gateways({ connection }: Context): Promise<Content> {
  const items = (await connection.call("chat.status", {})).map(({ platform, state, problem, bot }): Item => {
    const pair = async () => {
      const { code } = await connection.call("chat.pair", { platform });
      return [
        { type: "text", text: "Whoever first sends this to the bot is allowed:" } as const,
        { type: "text", text: code } as const,
      ];
    };
    return { name: platform, tag: state, detail: problem ?? bot ?? "", actions: [{ label: "Pair", run: pair }] };
  });
  return { about: "Ways to reach your agents from elsewhere.", scoped: false, items: items[0] && items };
}

export const FORM_PAGES = [
  formPage(
    "model",
    "Model",
    ["model", "thinking", "fallback", "context_window", "lean", "request_timeout", "retries", "local"],
    () => ({
      about: "What a new session starts with.",
      actions: wizard,
    }),
  ),
  formPage(
    "providers",
    "Providers",
    ["providers", "web_search", "base_url", "api_key", "wire", "proxy", "ca_file"],
    () => ({
      about:
        "Endpoints and their keys. A key that you type goes to the secret store, and is never shown again. To refer to one, type secret:NAME or env:NAME.",
      actions: wizard,
    }),
  ),
  formPage(
    "safety",
    "Safety",
    "permission question_timeout max_budget_usd max_turns timeout permissions sandbox hooks undo".split(" "),
    () => ({
      about: "What runs unasked, what is confined, and what a run may spend.",
    }),
  ),
  formPage("chat", "Chat and webhooks", ["chat", "webhooks"], gateways),
  // So a new setting has a field before anybody has given it a place.
  formPage(
    "work",
    "Work",
    Object.keys(KEYS).filter((key) => !placed.has(key)),
    () => ({ about: "Checks, context, sub-agents and profiles." }),
  ),
];

/** Only enabled plugins are loaded. One that fails to load still gets a panel, which says why. */
export async function pluginPages({ found }: Config): Promise<Page[]> {
  const pages = found.plugins.map(async ({ name, root }): Promise<Page[]> => {
    const page = (show: Page["show"]) => [{ name: `plugin.${name}`, title: name, group: "From plugins", show }];
    const failed = (error: unknown): Content => ({ warnings: [messageOf(error)] });
    const module = await importModule(root).catch((error: unknown) => new Error(messageOf(error)));
    if (module instanceof Error) return page(() => failed(module));
    if (!module?.settings && !module?.panel) return [];
    const check: Part["check"] = (values, fallbacks, resolve) =>
      settingsFor(module, name, resolve, { ...fallbacks, ...values });
    return page(async (context) => {
      const { config, scope: _, ...lent } = context;
      const content = await settingsFor(module, name, lent.secrets.resolve, config.settings.plugins?.[name])
        .then((settings) => module.panel?.(lent, settings))
        .catch(failed);
      const schema = module.settings;
      return {
        ...content,
        scoped: true,
        form: schema && (await formFor(context, { schema, root: ["plugins", name], check })),
      };
    });
  });
  return (await Promise.all(pages)).flat();
}
