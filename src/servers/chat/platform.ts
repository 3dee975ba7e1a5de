// What a platform's adapter is given, and what it gives.
import { UserError } from "../../base/errors.ts";
import type { Network } from "../../base/http.ts";
import type { GatewaySettings } from "../../plugin/sections/chat.ts";
import type { Styled } from "./markup.ts";

export interface Incoming {
  /** The same if the platform delivers it again. */
  id: string;
  /** The address without its platform. */
  chat: string;
  user: string;
  name: string;
  /** Without the mention of the bot. A pressed button is its command. */
  text: string;
  /** Someone else's words, which the message forwards or replies to. */
  quoted?: string;
  /** Nobody else reads this chat. */
  direct?: boolean;
  /** It mentions or answers the bot. */
  addressed?: boolean;
  /** `source` is what `download` takes. A file that no model could read has none. */
  files?: { label: string; source?: string }[];
  /** Where to read on from in this chat, on a platform that does not keep count itself. */
  mark?: string;
}

export interface Button {
  label: string;
  command: string;
}

/** A live connection. */
export interface Link {
  bot: string;
  split(markdown: string): Styled[];
  /** `key` is the same for each try at one part. It throws a `Refusal` or a `SlowDown` where the platform says so. */
  send(chat: string, part: Styled, extras: { key: string; buttons: Button[] }): Promise<unknown>;
  typing?(chat: string): Promise<unknown>;
  download?(source: string): Promise<Response>;
}

export interface Account {
  settings: GatewaySettings;
  /** A sign-in is renewed as it is read. */
  token(): Promise<string>;
  network: Network;
}

export interface Line extends Account {
  /** Ends the connection. It also fires once the adapter has thrown. */
  signal: AbortSignal;
  ready(link: Link): void;
  /** Settles once the message is stored or refused. Only then may it be acknowledged. Bots' messages are left out. */
  receive(message: Incoming): Promise<void>;
  /** The last `mark` of each chat. */
  marks(): [chat: string, mark: string][];
}

export interface Adapter {
  /** Throws unless the platform accepts the token. It takes no message. */
  signIn(account: Account): Promise<unknown>;
  /** Keeps one connection until the signal fires. It throws when the connection is lost, and is then called again. */
  connect(line: Line): Promise<unknown>;
}

/** Trying again would not help. */
export class Refusal extends UserError {}

export class SlowDown extends UserError {
  readonly waitMs: number;

  constructor(message: string, waitMs: number) {
    super(message);
    this.waitMs = waitMs;
  }
}

export const baseOf = ({ base_url }: GatewaySettings, usual: string): string => base_url?.replace(/\/+$/, "") ?? usual;

export const badToken = (platform: string): UserError =>
  new UserError(`The token is not accepted. Give a new one with \`snaffle chat add ${platform}\`.`);

export const notSetUp = (platform: string): string =>
  `${platform} is not set up. \`snaffle chat add ${platform}\` does that.`;

/** Our own words about commands, as they are typed at an address. Twitch keeps the slash for itself. */
export const spelled = (words: string, address: string): string =>
  address.startsWith("twitch:") ? words.replace(/(?<=^|[\s`])\/(?=[a-z]+\b(?!\/))/g, "!") : words;

export const isReadable = (mediaType = ""): boolean => /^(image\/|application\/pdf)/.test(mediaType);

export const backoffMs = (failures: number): number => Math.min(500 * 2 ** failures, 60_000);
