// What a folder's files ask for, and what of it the user has granted.
import { join } from "node:path";
import type { Places } from "../plugin/services.ts";
import type { View } from "../protocol/views.ts";
import { changeStore, readStore } from "./store.ts";

/** Something that a folder's files may do only with the user's trust. */
export interface Want {
  /** It starts a process, loosens a rule or a limit, or changes where requests go and who pays. */
  kind: "run" | "loosen" | "endpoint";
  /** Completes "This folder wants to ...". */
  words: string;
  /** The file that asks for it. */
  source: string;
  /** Changes whenever the thing itself does. It is stored, so it holds no secret. */
  fingerprint: string;
}

/** All that a folder asks for. */
export interface Request {
  wants: Want[];
  /** The folder's own restrictions, which the user saw beside its wants. */
  limits: string[];
}

interface Grant {
  fingerprints: string[];
  limits: string[];
}

const trustFile = ({ home }: Pick<Places, "home">) => join(home, "trust.json");

/** Each trusted folder, with what it was granted. */
export const grantsIn = (home: string): Map<string, Grant> => readStore<Grant>(trustFile({ home }));

/** The wants that the user has not granted, and whether the folder was ever trusted. */
export function weigh(places: Places, { wants, limits }: Request): { known: boolean; pending: Want[] } {
  const grant = grantsIn(places.home).get(places.workspace);
  if (!grant) return { known: false, pending: wants };
  const granted = new Set(grant.fingerprints);
  const asked = new Set(wants.map(({ fingerprint }) => fingerprint));
  const stillLimited = new Set(limits);
  const lapsed = {
    run: false,
    // An allow rule grows when a deny rule beside it goes.
    loosen: grant.limits.some((limit) => !stillLimited.has(limit)),
    // An endpoint and its key hold together, or a gateway's key would go to the vendor.
    endpoint:
      wants.some(({ kind, fingerprint }) => kind === "endpoint" && !granted.has(fingerprint)) ||
      grant.fingerprints.some((each) => /^\S*base_url = /.test(each) && !asked.has(each)),
  };
  return { known: true, pending: wants.filter(({ kind, fingerprint }) => lapsed[kind] || !granted.has(fingerprint)) };
}

/** Grants exactly what the user was shown, whatever the files say by now. */
export function grantTrust(places: Places, { wants, limits }: Request): Promise<unknown> {
  const grant: Grant = { fingerprints: wants.map(({ fingerprint }) => fingerprint), limits };
  return changeStore(trustFile(places), (grants) => grants.set(places.workspace, grant));
}

/** Whether there was any trust to take back. */
export const revokeTrust = (places: Places): Promise<boolean> =>
  changeStore(trustFile(places), (grants) => grants.delete(places.workspace));

/** Wants, for people. Characters that could hide or forge a line are spelled out. */
export const wantsView = (wants: Pick<Want, "words" | "source">[]): View => ({
  type: "list",
  items: wants.map(({ words, source }) => ({
    text: words.replace(/[\0-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069]/g, (unit) =>
      unit === "\n" ? "\\n" : `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    ),
    detail: source,
  })),
});
