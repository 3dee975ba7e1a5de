// A session's known secrets: where they come from, and keeping them from the log, the model and children.
import { UsageError } from "../base/errors.ts";
import { networkOf } from "../base/http.ts";
import type { Env, Places, Secrets } from "../plugin/services.ts";
import type { SecretRef } from "../plugin/settings.ts";
import { entriesOf, holdsSecret, isTable, keyName, type Layer, passwordIn } from "./layers.ts";
import type { Config } from "./load.ts";
import { createMasks } from "./mask.ts";
import { storedSecrets } from "./secret-store.ts";

export interface SecretSources {
  places: Places;
  env: Env;
  config(): Config;
}

/** The variables from which snaffle itself may take a key. */
export const KEY_VARIABLES = [
  "SNAFFLE_API_KEY",
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_AUTH_TOKEN",
  "OPENAI_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_API_KEY",
  "MINIMAX_API_KEY",
  "DEEPSEEK_API_KEY",
  "KIMI_API_KEY",
  "MOONSHOT_API_KEY",
  "GROQ_API_KEY",
  "XAI_API_KEY",
  "GROK_API_KEY",
  "OPENROUTER_API_KEY",
  "OLLAMA_API_KEY",
  "LLAMA_API_KEY",
  "LMSTUDIO_API_KEY",
  "VLLM_API_KEY",
];

/** A sign-in is renewed this long before it runs out, so that no request starts with a dying token. */
const RENEW_AHEAD_MS = 120_000;

const partsOf = ({ secretRef }: SecretRef) => String(secretRef).split(/:(.*)/s) as [kind: string, name: string];

/** The reference that a literal such as `${TOKEN}` was plainly meant to be. */
const meantReference = (text: string) =>
  /^(env|secret|keychain):[\w./-]+$/.exec(text.replace(/^\$\{?([A-Z_][A-Z\d_]*)\}?$/, "env:$1"))?.[0];

const CREDENTIAL_NAME = /(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|(API|ACCESS|PRIVATE|SECRET)_?KEY|CREDENTIALS|PGPASSWORD)$/i;

/** What an ordinary variable holds that the model should not see when it runs `env`. Paths and numbers are no secrets. */
const credentialIn = (name: string, value: string): string =>
  (value.includes("@") ? /^[\w+]+:\/\/[^/:]*:([^/]+)@/.exec(value)?.[1] : undefined) ??
  (CREDENTIAL_NAME.test(name) && !/^([.~]?\/[\w./ -]*[./][\w-]+|\d+)$/.test(value) ? value : "");

/** Each value, and each item of a list. A plugin's are not checked yet, and may be of any type. */
const valuesIn = (layers: Layer[]) =>
  layers
    .flatMap(({ values }) => entriesOf(values))
    .flatMap(({ path, value }) => [value].flat().map((item) => ({ path, value: item })));

export function createSecrets({ places, env, config }: SecretSources): Secrets {
  const masks = createMasks();
  const variables = new Set<string>();
  let learned: Config | undefined;

  function learnVariable(name: string): void {
    variables.add(name);
    masks.learn(name, env[name] ?? "");
  }

  function readStored() {
    const stored = storedSecrets(places);
    for (const [name, { value, renewal }] of stored) {
      masks.learn(name, value);
      if (renewal) masks.learn(name, renewal.refreshToken);
    }
    return stored;
  }

  /** The masks, up to date with the settings. Nothing is forgotten: a key that was replaced may still be live. */
  function known() {
    if (learned === config()) return masks;
    learned = config();
    readStored();
    KEY_VARIABLES.forEach(learnVariable);
    for (const { path, value } of valuesIn(learned.layers)) {
      const literal = holdsSecret(path) ? value : passwordIn(value);
      if (typeof literal === "string" && !meantReference(literal))
        masks.learn(keyName(path), literal.replace(/^(Bearer|Basic|Token) +/i, ""));
      const [kind, name] = isTable(value) ? partsOf(value as SecretRef) : [];
      if (kind === "env") learnVariable(name!);
    }
    for (const [name, value = ""] of Object.entries(env))
      if (value.length >= 8 && !variables.has(name)) masks.learn(name, credentialIn(name, value), true);
    // An untrusted folder's keys are kept from the model too, but it cannot hide other text by calling that a key.
    for (const { path, value } of valuesIn(learned.skipped))
      if (holdsSecret(path) && typeof value === "string" && /^[\w+=-]{16,}$/.test(value))
        masks.learn(keyName(path), value);
    return masks;
  }

  async function lookUp(kind: string, name: string): Promise<string> {
    if (kind === "keychain") return (await import("./keychain.ts")).readKeychain(name);
    if (kind === "env") {
      learnVariable(name);
      const value = env[name]?.trim();
      if (value) return value;
      throw new UsageError(`The settings refer to the variable ${name}, which is not set. Export it, or mend them.`);
    }
    const stored = readStored().get(name);
    if (!stored) throw new UsageError(`There is no secret called ${name}. Store it: snaffle secret set ${name}`);
    if (!stored.renewal || stored.renewal.expiresAt - RENEW_AHEAD_MS > Date.now()) return stored.value;
    await (await import("./tokens.ts")).renew(name, stored, places, networkOf({ env, settings: config().settings }));
    return readStored().get(name)!.value;
  }

  known();
  return {
    async resolve(reference) {
      if (typeof reference === "string") {
        const meant = meantReference(reference);
        if (!meant) return reference;
        throw new UsageError(
          `"${reference}" in the settings is plain text. For a reference, write { secretRef = "${meant}" }.`,
        );
      }
      const [kind, name] = partsOf(reference);
      const value = await lookUp(kind, name);
      masks.learn(name, value);
      return (reference.prefix ?? "") + value;
    },
    learn: (name, value) => masks.learn(name, value),
    mask: (text) => known().mask(text),
    masker: () => known().masker(),
    maskIn: (text) => known().maskIn(text),
    childEnv() {
      const current = known();
      return Object.fromEntries(
        Object.entries(env).filter(
          (entry): entry is [string, string] =>
            entry[1] !== undefined && !variables.has(entry[0]) && !current.isWithheld(entry[1]),
        ),
      );
    },
  };
}
