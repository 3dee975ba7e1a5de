// From a model's id to its files.
import { existsSync, readdirSync } from "node:fs";
import { totalmem } from "node:os";
import { basename, join } from "node:path";
import { ifExists, UsageError } from "../../base/errors.ts";
import { locate } from "../../base/files.ts";
import type { ListedModel } from "../../plugin/model.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { FREE } from "../facts.ts";

/** Trained to call tools, under Apache 2.0, and cheap in cache for each token. Each leaves half the memory for work. */
const DEFAULTS = [
  { gibibytes: 44, repository: "unsloth/Qwen3.6-35B-A3B-GGUF" },
  { gibibytes: 15, repository: "unsloth/Qwen3.5-9B-GGUF" },
  { gibibytes: 7, repository: "unsloth/Qwen3.5-4B-GGUF" },
  { gibibytes: 0, repository: "unsloth/Qwen3.5-2B-GGUF" },
];
const USUAL_SIZES = ["Q4_K_M", "MXFP4", "Q4_K_S", "Q4_0", "Q5_K_M", "Q8_0"];
const REPOSITORY = /^(\w[\w.-]*\/\w[\w.-]*)(?::(.+))?$/;
/** The end of the name of one part of a split model. */
const PART = /-\d{5}-of-(\d{5})\.gguf$/i;

/** A container's limit counts, where it has one. */
export const gibibytes = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 30;

export const defaultFor = (memory: number): string => DEFAULTS.find((each) => memory >= each.gibibytes)!.repository;

export interface Source {
  id: string;
  /** The weights are the user's own file. */
  path?: string;
  repository: string;
  /** A quantisation or a file's name. */
  tag?: string;
}

export function sourceOf({ places }: PluginApi, id = defaultFor(gibibytes())): Source {
  const [, repository, tag] = REPOSITORY.exec(id) ?? [];
  if (repository && (tag || !/\.gguf$/i.test(id))) return { id, repository, tag };
  if (!/\.gguf$/i.test(id))
    throw new UsageError(`local/${id} names no model. Write local, local/OWNER/REPO[:QUANT] or local/PATH.gguf.`);
  const path = locate(id, places);
  if (existsSync(path)) return { id: path, path, repository: "" };
  throw new UsageError(`There is no file ${path}. An absolute path has two slashes, as in local//models/a.gguf.`);
}

const modelsFolder = ({ places }: PluginApi) => join(places.home, "local", "models");
export const folderOf = (api: PluginApi, { repository }: Source): string => join(modelsFolder(api), repository);

const weightsIn = (folder: string): string[] =>
  ifExists(() => readdirSync(folder, { recursive: true, encoding: "utf8" }).filter(isWeights)) ?? [];

/** A projector for pictures and an importance matrix are GGUF files too. */
export const isWeights = (path: string): boolean => /\.gguf$/i.test(path) && !/mmproj|^imatrix/i.test(basename(path));

/** The file that the tag means, or all parts of a split one, in order. Without a tag, about four bits a weight. */
export function chooseFiles(paths: string[], tag?: string): string[] {
  const stem = (path: string) => path.replace(PART, ".gguf");
  const models = [...new Set(paths.map(stem))].sort((a, b) => a.length - b.length);
  const tagged = (wanted: string) =>
    models.find((model) => {
      const [name, end] = [
        `/${model}`.toLowerCase(),
        stem(wanted)
          .toLowerCase()
          .replace(/(\.gguf)?$/, ".gguf"),
      ];
      return name.endsWith(end) && "/.-_".includes(name.at(-end.length - 1)!);
    });
  const chosen = tag ? tagged(tag) : (USUAL_SIZES.map(tagged).find(Boolean) ?? (models.length === 1 && models[0]));
  const files = paths.filter((path) => stem(path) === chosen).sort();
  return files.length === Number(PART.exec(files[0] ?? "")?.[1] ?? 1) ? files : [];
}

/** Where the weights are, if they are here. Only a file that has passed its checksum has its own name. */
export function weightsOf(api: PluginApi, source: Source): string | undefined {
  if (source.path) return source.path;
  const [first] = chooseFiles(weightsIn(folderOf(api, source)), source.tag);
  return first && join(folderOf(api, source), first);
}

/** The defaults that fit this machine, the best first, and then whatever else has been downloaded. */
export function listModels(api: PluginApi): ListedModel[] {
  const fitting = DEFAULTS.filter((each) => gibibytes() >= each.gibibytes).map(({ repository }) => repository);
  const here = weightsIn(modelsFolder(api)).map((path) => path.replace(PART, ".gguf").replace(/^(.+?\/.+?)\//, "$1:"));
  return [...new Set([...fitting, ...here])].map((id) => ({ id, price: FREE }));
}
