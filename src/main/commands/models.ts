import { messageOf, UsageError } from "../../base/errors.ts";
import { formatCount } from "../../base/format.ts";
import { didYouMean } from "../../base/nearest.ts";
import { inert, oneLine } from "../../base/text.ts";
import type { ListedModel, Price, Provider } from "../../plugin/model.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { defineSubcommand, JSON_FLAG, WORKSPACE_FLAG } from "../cli.ts";
import { withSession } from "../local.ts";
import { printTable, say } from "../output.ts";

function chosenProviders(api: PluginApi, name: string | undefined): Provider[] {
  const all = api.providers();
  const names = all.map((provider) => provider.name);
  if (name && !names.includes(name))
    throw new UsageError(
      `There is no provider ${name}.${didYouMean(name, names) || ` The providers are ${names.join(", ")}.`}`,
    );
  const { model, base_url, api_key, wire } = api.settings;
  // With no model set, naming a provider here is like naming it in --model: the top-level settings are for it.
  const named = all.find((each) => each.name === name);
  if (named) return [(!model && named.with?.({ base_url, api_key, wire })) || named];
  const chosen = all.filter((each) => each.name === model?.split("/")[0] || (each.configured?.() ?? true));
  if (chosen.length > 0) return chosen;
  throw new UsageError(
    "No provider is set up. Run `snaffle setup`, set a key such as ANTHROPIC_API_KEY, or name one: snaffle models ollama",
  );
}

type Row = ListedModel & { provider: string };

/** One provider's failure does not hide the others' models. */
async function listAll(api: PluginApi, providers: Provider[]): Promise<Row[]> {
  const lists = await Promise.allSettled(
    providers.map(async (provider) => (await provider.list()).map((model) => ({ provider: provider.name, ...model }))),
  );
  const failures = lists.flatMap((list) => (list.status === "rejected" ? [list.reason as Error] : []));
  for (const failure of failures) failure.message = api.secrets.mask(messageOf(failure));
  const fatal = failures.length === lists.length ? failures.pop() : undefined;
  for (const { message } of failures) say(message);
  if (fatal) throw fatal;
  return lists.flatMap((list) => (list.status === "fulfilled" ? list.value : []));
}

const dollars = (amount: number | undefined) => (amount === undefined ? "?" : `$${Number(amount.toFixed(3))}`);

const cellsOf = ({ name, window, price }: { name: string; window: number | null; price: Price | null }) => [
  oneLine(inert(name)),
  window ? formatCount(window) : "?",
  dollars(price?.input),
  dollars(price?.output),
];

export default defineSubcommand({
  usage: {
    "models [PROVIDER]": "The models that a provider offers, or all that are set up, with prices for a million tokens",
  },
  flags: { json: JSON_FLAG, workspace: WORKSPACE_FLAG },
  examples: ["snaffle models", "snaffle models ollama --json"],
  run: ([name], flags) =>
    withSession({ workspace: flags.workspace ?? "." }, async (_session, api) => {
      const rows = await listAll(api, chosenProviders(api, name));
      const data = rows.map(({ provider, id, window = null, price = null }) => ({
        name: `${provider}/${id}`,
        provider,
        id,
        window,
        price,
      }));
      printTable(flags.json, data, ["MODEL", "WINDOW", "INPUT", "OUTPUT"], cellsOf, "No models are on offer.");
    }),
});
