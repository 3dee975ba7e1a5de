// Storing and removing secrets, for `snaffle secret` and the settings page.
import { UsageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/nearest.ts";
import { changeSecrets } from "../../config/secret-store.ts";
import type { Places } from "../../plugin/services.ts";

const MOST_CHARACTERS = 16_384;

export function checkSecretName(name: string): void {
  if (!/^\w[\w.-]{0,63}$/.test(name))
    throw new UsageError("A secret's name is up to 64 letters, digits, dots, dashes and underscores.");
}

export async function storeSecret(places: Places, name: string, given: string): Promise<string> {
  checkSecretName(name);
  const value = given.trim();
  if (!value) throw new UsageError(`The value is empty, so ${name} stays as it was.`);
  if (value.length > MOST_CHARACTERS || /[\0\ufffd]/.test(value))
    throw new UsageError(
      `A secret is UTF-8 text of at most ${MOST_CHARACTERS} characters, so ${name} stays as it was.`,
    );
  await changeSecrets(places, (secrets) => secrets.set(name, { value }));
  return `Stored ${name}. In settings, write { secretRef = "secret:${name}" }.`;
}

export const removeSecret = (places: Places, name: string): Promise<string> =>
  changeSecrets(places, (secrets) => {
    if (secrets.delete(name)) return `Removed ${name}.`;
    throw new UsageError(`There is no secret called ${name}.${didYouMean(name, secrets.keys())}`);
  });

/** A reference, where the text spells one. */
export const referenceIn = (text: string) =>
  /^(secret|env|keychain):[\w./-]+$/.test(text) ? { secretRef: text } : undefined;
