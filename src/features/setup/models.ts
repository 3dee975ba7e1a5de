// The wizard's third step: which model, and whether it answers.
import { messageOf } from "../../base/errors.ts";
import { formatCount } from "../../base/format.ts";
import { type ListedModel, messageFrom, ModelError, type Provider } from "../../plugin/model.ts";
import { ask, type Dialog } from "./dialog.ts";

const LIST_MS = 20_000;

const detailOf = ({ window, price }: ListedModel) =>
  [window && `${formatCount(window)} window`, price && `$${price.input} in, $${price.output} out`]
    .filter(Boolean)
    .join(" · ") || undefined;

/** Some services have no list, or keys that may not read it. Only a key that is refused outright is a failure. */
export async function listModels({ api, signal }: Dialog, provider: Provider): Promise<ListedModel[]> {
  try {
    return await provider.list(AbortSignal.any([signal, AbortSignal.timeout(LIST_MS)]));
  } catch (error) {
    if (signal.aborted || (error instanceof ModelError && error.fault === "auth")) throw error;
    api.note(`The models cannot be listed. ${messageOf(error)}`, { level: "warning" });
    return [];
  }
}

/** Words narrow the list. Any id can be used, listed or not. */
export async function chooseModel(dialog: Dialog, models: ListedModel[], usual: string | undefined): Promise<string> {
  const known = models.length === 0 && usual ? [{ id: usual }] : models;
  const all = known.toSorted((a, b) => Number(b.id === usual) - Number(a.id === usual));
  const prices = models.some(({ price }) => price) ? " Prices are for a million tokens." : "";
  let typed = "";
  for (;;) {
    const words = typed.toLowerCase().split(/\s+/);
    const matching = all.filter(({ id }) => words.every((word) => id.toLowerCase().includes(word)));
    const { choice, text = "" } = await ask(dialog, {
      title: "Which model?",
      reason: all.length > 0 ? `Pick one, or type part of a name.${prices}` : "Type its id.",
      choices: [
        ...matching.map((model) => ({ id: model.id, label: model.id, detail: detailOf(model) })),
        ...(/^\S+$/.test(typed) ? [{ id: typed, label: typed, detail: "as typed; it is not in the list" }] : []),
      ],
      freeText: true,
    });
    if (choice) return choice;
    if (all.some(({ id }) => id === text) || (models.length === 0 && !/\s/.test(text))) return text;
    typed = text;
  }
}

/** One small real request, which finds what a list does not: no credit, no access, the wrong wire. */
export async function tryModel({ api, signal }: Dialog, provider: Provider, id: string): Promise<void> {
  api.note(`Trying ${id}…`);
  const message = messageFrom("setup", "Say OK.");
  const prompt = { system: "You are checking a connection.", tools: [], messages: [message] };
  await api.askModel(prompt, { model: await provider.open(id), signal, maxOutput: 64 });
}
