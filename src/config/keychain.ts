// The system's keychain: macOS Keychain, or the Secret Service on Linux.
import { messageOf, UsageError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";

async function passwordsFor(service: string, account: string): Promise<string[]> {
  const { AsyncEntry, findCredentialsAsync } = await import("@napi-rs/keyring");
  if (!account) return (await findCredentialsAsync(service)).map(({ password }) => password);
  // Left to itself the library falls back on the kernel's keyring, and a missing keychain would look like a missing entry.
  const password = await new AsyncEntry(service, account, { linux: { store: "secret-service" } }).getPassword();
  return password ? [password] : [];
}

/** Reads `SERVICE[/ACCOUNT]`. */
export async function readKeychain(name: string): Promise<string> {
  const [service = "", ...account] = name.split("/");
  const found = await passwordsFor(service, account.join("/")).catch((error: unknown) => {
    throw new UsageError(
      `No keychain answers on this machine, so keychain:${name} cannot be read (${oneLine(messageOf(error))}). Start or unlock one, or store the value with \`snaffle secret set NAME\` and write secret:NAME.`,
    );
  });
  if (found.length === 1) return found[0]!;
  throw new UsageError(
    found.length === 0
      ? `The keychain has no entry for ${name}. Add one, or mend the secretRef.`
      : `The keychain has ${found.length} entries for ${name}. Name one: keychain:${name}/ACCOUNT.`,
  );
}
