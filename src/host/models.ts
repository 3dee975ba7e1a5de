// From a model's name to the model.
import { UsageError } from "../base/errors.ts";
import { byName } from "../engine/registry.ts";
import type { Model, Provider } from "../plugin/model.ts";
import { ProtocolError } from "../protocol/errors.ts";

/** Opens `provider/id`, a name that some provider knows, or, with no name, the first default that has a key. */
export async function openModel(registered: Provider[], name: string | undefined): Promise<Model> {
  const providers = byName(registered);
  const [first = "", ...rest] = name?.split("/") ?? [];
  const named = providers.get(first);
  if (named && rest.join("")) return named.open(rest.join("/"));

  for (const provider of providers.values()) {
    const id = await provider.pick?.(name);
    if (id) return provider.open(id);
  }
  if (name === undefined) {
    throw new ProtocolError(
      "noProvider",
      "No model is set up. Run `snaffle setup`, set a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY, or pass --model PROVIDER/ID.",
    );
  }
  const { didYouMean } = await import("../base/nearest.ts");
  const hint =
    (!named && didYouMean(first, providers.keys())) || ` The providers are ${[...providers.keys()].join(", ")}.`;
  throw new UsageError(`"${name}" names no model: write PROVIDER/ID.${hint}`);
}
