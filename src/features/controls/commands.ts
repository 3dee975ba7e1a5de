// The commands' own work, loaded when one is first run.
import { messageOf, UserError } from "../../base/errors.ts";
import { formatCount } from "../../base/format.ts";
import { didYouMean } from "../../base/nearest.ts";
import type { Provider } from "../../plugin/model.ts";
import type { CommandOutput, PluginApi } from "../../plugin/plugin.ts";
import { MODE_MEANINGS, THINKING_LEVELS } from "../../protocol/names.ts";
import type { Question } from "../../protocol/questions.ts";
import { exportSession } from "./export.ts";

type Run = (api: PluginApi, argument: string, signal: AbortSignal) => Promise<CommandOutput>;

const LISTING_MS = 5000;

async function choose(api: PluginApi, question: Omit<Question, "kind">, signal: AbortSignal) {
  const answer = await api.ask({ kind: "choice", ...question }, signal);
  return answer?.choice ?? answer?.text?.trim();
}

async function modelsOf(api: PluginApi, provider: Provider, signal: AbortSignal): Promise<Question["choices"]> {
  try {
    const models = await provider.list(AbortSignal.any([signal, AbortSignal.timeout(LISTING_MS)]));
    return models.map(({ id, window, price }) => ({
      id: `${provider.name}/${id}`,
      label: `${provider.name}/${id}`,
      detail: [window && formatCount(window), price && `$${price.input} in, $${price.output} out`]
        .filter(Boolean)
        .join(" · "),
    }));
  } catch (error) {
    if (!signal.aborted)
      api.note(`${provider.name} did not list its models: ${messageOf(error)}`, { level: "warning" });
    return [];
  }
}

/** Offers the models of the provider in use, and of each other that has a key. */
async function pickModel(api: PluginApi, signal: AbortSignal): Promise<string | undefined> {
  const selected = (await api.model().catch(() => undefined))?.name;
  const lists = api
    .providers()
    .map(async (provider) =>
      selected?.startsWith(`${provider.name}/`) || (await provider.pick?.()) ? modelsOf(api, provider, signal) : [],
    );
  const choices = (await Promise.all(lists)).flat();
  if (selected && !choices.some(({ id }) => id === selected)) choices.unshift({ id: selected, label: selected });
  const reason = "Choose one, or type any PROVIDER/ID. /provider adds a provider.";
  return choose(api, { title: "Model for this session", reason, choices, selected, freeText: true }, signal);
}

const model: Run = async (api, argument, signal) => {
  const wanted = argument || (await pickModel(api, signal));
  if (!wanted) return;
  await api.configure({ model: wanted });
  const { name } = await api.model();
  return `Model: ${name}. To make it the default: /config set model ${name}`;
};

const thinking: Run = async (api, argument, signal) => {
  const choices = THINKING_LEVELS.map((id) => ({ id, label: id }));
  const wanted =
    argument || (await choose(api, { title: "Thinking", choices, selected: api.settings.thinking }, signal));
  if (!wanted) return;
  const level = THINKING_LEVELS.find((each) => each === wanted);
  if (!level)
    throw new UserError(`/thinking takes ${THINKING_LEVELS.join(", ")}.${didYouMean(wanted, THINKING_LEVELS)}`);
  await api.configure({ thinking: level });
  return `Thinking: ${level}.`;
};

const permissions: Run = async (api, argument, signal) => {
  const rules = await api.gate.rules();
  const saved = rules.filter((rule) => rule.saved);
  if (!argument) {
    const { permission } = api.settings;
    const hint = saved.length > 0 ? " /permissions forget removes a saved rule." : "";
    const text = `Mode: ${permission}. ${MODE_MEANINGS[permission]}.${hint}`;
    if (rules.length === 0) return `${text} There are no rules yet: answering "always" saves one.`;
    const rows = rules.map(({ decision, rule, source }) => [decision, rule, source]);
    return [
      { type: "text", text },
      { type: "table", columns: ["Decision", "Rule", "From"], rows },
    ];
  }
  const [, named] =
    /^forget(?:\s+(.+))?$/s.exec(argument) ?? fail("Write /permissions, or /permissions forget [RULE].");
  if (saved.length === 0) return "There are no saved rules.";
  const choices = saved.map(({ rule, decision }) => ({ id: rule, label: rule, detail: decision }));
  const rule = named ?? (await choose(api, { title: "Forget which rule?", choices }, signal));
  if (rule) return (await api.gate.forget(rule)) ? `Forgot ${rule}.` : fail(`${rule} is not a saved rule.`);
};

const rename: Run = async (api, argument, signal) => {
  const title = argument || (await choose(api, { title: "Name this session", choices: [], freeText: true }, signal));
  if (!title) return;
  await api.configure({ title });
  return `This session is now "${title}".`;
};

const doctor: Run = async (api) => {
  const rows = (await api.diagnose()).map(({ state, area, name, detail = "" }) => [state, area, name, detail]);
  return [
    { type: "table", columns: ["State", "Area", "Name", "Detail"], rows },
    { type: "text", text: "`snaffle doctor` checks the machine, the settings and the model too." },
  ];
};

function fail(message: string): never {
  throw new UserError(message);
}

export const commands = { model, thinking, permissions, rename, doctor, export: exportSession };
