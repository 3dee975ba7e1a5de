// Which addresses an answer about a host covers.
import { lookup } from "node:dns/promises";
import { BlockList, isIP, type LookupFunction } from "node:net";
import { networkInterfaces } from "node:os";
import { codeOf, UserError } from "../../base/errors.ts";
import { within } from "../../base/wait.ts";

/** Behind the user's own proxy, there may be no name server to answer. */
const LOOKUP_BEHIND_PROXY_MS = 1000;

export const bareHost = ({ hostname }: URL): string => hostname.replace(/^\[|\]$|\.$/g, "");
export const portOf = ({ port, protocol }: URL): number => Number(port) || (protocol === "https:" ? 443 : 80);

function ranges(...subnets: string[]): (address: string) => boolean {
  const list = new BlockList();
  const family = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");
  for (const [address, bits] of subnets.map((subnet) => subnet.split("/") as [string, string])) {
    list.addSubnet(address, Number(bits), family(address));
  }
  return (address) => isIP(address) !== 0 && list.check(address, family(address));
}

/** A connection to the unspecified address lands on loopback too. */
const isLoopback = ranges("127.0.0.0/8", "0.0.0.0/8", "::/127");
const isPrivate = ranges(
  ..."10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 169.254.0.0/16 192.0.0.0/24 224.0.0.0/3".split(" "),
  ..."fc00::/7 fe80::/9 ff00::/8 64:ff9b:1::/48".split(" "),
);

const ownAddresses = () =>
  Object.values(networkInterfaces()).flatMap((all) => all?.map(({ address }) => address) ?? []);

/** The name under which the user is asked about a host. */
export const askedAs = (host: string): string => (isLoopback(host) ? "localhost" : host);

export interface Route {
  /** The only addresses to connect to, so that a second lookup cannot give others. */
  addresses: string[];
  /** The user must allow this as well. */
  alsoAsk?: string;
}

/** A name that leads into the user's own machine or network is not what they took it for when they allowed it. */
export function routeFor(host: string, addresses: string[], own: string[] = ownAddresses()): Route {
  const isExpected = (address: string) =>
    host === "localhost" ? isLoopback(address) : !isLoopback(address) && !isPrivate(address) && !own.includes(address);
  const expected = isIP(host) ? addresses : addresses.filter(isExpected);
  if (expected.length > 0 || addresses.length === 0) return { addresses: expected };
  const alsoAsk = askedAs(addresses[0]!);
  return { addresses: addresses.filter((address) => askedAs(address) === alsoAsk), alsoAsk };
}

/** Gives options that connect only to the addresses that were judged. Call it once the host is allowed, since a lookup can carry data. */
export async function routeTo(host: string, proxied: boolean) {
  const looking = lookup(host, { all: true }).catch((error: unknown) => {
    if (proxied) return [];
    throw new UserError(`No address was found for ${host} (${codeOf(error)}).`);
  });
  const found = (await within(proxied ? LOOKUP_BEHIND_PROXY_MS : Infinity, looking)) ?? [];
  const all = found.map(({ address }) => address);
  const { addresses, alsoAsk } = routeFor(host, all);
  const judged = addresses.map((address) => ({ address, family: isIP(address) }));
  const onlyJudged: LookupFunction = (_host, _options, done) => done(null, judged);
  return { alsoAsk, options: { autoSelectFamily: true, lookup: onlyJudged } };
}
