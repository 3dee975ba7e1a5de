// The secrets that `snaffle secret` and the wizard keep, in a file that only their owner can read.
import { join } from "node:path";
import type { Places } from "../plugin/services.ts";
import { changeStore, readStore } from "./store.ts";

export interface StoredSecret {
  value: string;
  /** For a sign-in whose value runs out: how to get the next one. */
  renewal?: { url: string; form: Record<string, string>; refreshToken: string; expiresAt: number };
}

const secretsFile = ({ home }: Places) => join(home, "secrets.json");

export const storedSecrets = (places: Places): Map<string, StoredSecret> => readStore(secretsFile(places));

export const changeSecrets = <Result>(
  places: Places,
  change: (secrets: Map<string, StoredSecret>) => Result | Promise<Result>,
): Promise<Result> => changeStore(secretsFile(places), change);
