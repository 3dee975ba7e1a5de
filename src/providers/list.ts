import { UsageError } from "../base/errors.ts";
import type { ListedModel } from "../plugin/model.ts";
import type { Account } from "./endpoint.ts";

export async function listModels({ name }: Account, _signal?: AbortSignal): Promise<ListedModel[]> {
  throw new UsageError(`This build cannot list the models of ${name}.`);
}
