// One connection for each platform in the settings, kept up for as long as it is there.
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { steadyNow } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { createQueue } from "../../base/queue.ts";
import type { Residence } from "../../host/resident.ts";
import type { GatewaySettings } from "../../plugin/sections/chat.ts";
import { type Platform, PLATFORMS } from "../../protocol/groups/chat.ts";
import { type Adapter, backoffMs, type Line, type Link, notSetUp, Refusal, SlowDown } from "./platform.ts";
import { ownSettings } from "../own-settings.ts";

export const ADAPTERS: Record<Platform, () => Promise<Adapter>> = {
  telegram: () => import("./platforms/telegram.ts"),
  discord: () => import("./platforms/discord.ts"),
  twitch: () => import("./platforms/twitch.ts"),
};
/** A connection that lasted this long was a good one, so the next try comes soon. */
const STEADY_MS = 60_000;

interface Gateway {
  platform: Platform;
  settings: GatewaySettings;
  /** The settings that the connection was made with. */
  key: string;
  ending: AbortController;
  link?: Link;
  problem?: string;
}

export const splitAddress = (address: string) => address.split(":") as [Platform, chat: string];

export type Gateways = ReturnType<typeof createGateways>;

export function createGateways(
  { home, env, host, log }: Residence,
  listenerFor: (platform: Platform) => Pick<Line, "receive" | "marks">,
) {
  const gateways = new Map<Platform, Gateway>();
  /** `settings` when they have changed, and `change` when a connection comes or goes. */
  const events = new EventEmitter().setMaxListeners(0).on("change", () => host.announce({ topic: "chat" }));
  let current: Awaited<ReturnType<typeof ownSettings>> | undefined;
  const inLine = createQueue();
  let stopped = false;

  function update(gateway: Gateway, link?: Link, problem?: string): void {
    if (link) log("info", `Chat: ${gateway.platform} is connected.`);
    else if (problem !== gateway.problem) log("warn", `Chat: ${gateway.platform}: ${problem}`);
    Object.assign(gateway, { link, problem });
    events.emit("change");
  }

  async function keepConnected(gateway: Gateway): Promise<void> {
    const { platform, settings, ending } = gateway;
    const listener = listenerFor(platform);
    for (let failures = 0; !ending.signal.aborted; failures++) {
      const [began, lost, { secrets, network }] = [steadyNow(), new AbortController(), current!];
      const signal = AbortSignal.any([ending.signal, lost.signal]);
      const token = () => secrets.resolve(settings.token ?? { secretRef: `secret:chat.${platform}` });
      const ready = (link: Link) => void (signal.aborted || update(gateway, link));
      const error = await ADAPTERS[platform]()
        .then(({ connect }) => connect({ ...listener, settings, network, signal, token, ready }))
        .catch((thrown: unknown) => thrown);
      lost.abort();
      if (ending.signal.aborted) return;
      if (gateway.link && steadyNow() - began > STEADY_MS) failures = 0;
      update(gateway, undefined, secrets.mask(messageOf(error)));
      await sleep(error instanceof SlowDown ? error.waitMs : backoffMs(failures), undefined, { ref: false });
    }
  }

  async function apply(reconnect?: Platform): Promise<void> {
    const before = JSON.stringify(current?.chat);
    current = await ownSettings(home, env);
    if (stopped) return;
    const { proxy, caFile } = current.network;
    for (const platform of PLATFORMS) {
      const settings: GatewaySettings | undefined = current.chat[platform];
      const key = JSON.stringify([settings?.token, settings?.base_url, settings?.channels, proxy, caFile]);
      const old = gateways.get(platform);
      if (settings && old?.key === key && platform !== reconnect) {
        old.settings = settings;
        continue;
      }
      old?.ending.abort();
      gateways.delete(platform);
      if (!settings) continue;
      const gateway = { platform, settings, key, ending: new AbortController() };
      gateways.set(platform, gateway);
      void keepConnected(gateway);
    }
    // A client that hears of a change asks for the status, which comes here again.
    if (JSON.stringify(current.chat) === before) return;
    events.emit("settings");
    events.emit("change");
  }

  function allows(platform: Platform, user: string): boolean {
    const { owner, allow = [] } = current?.chat[platform] ?? {};
    return user === owner || allow.includes(user);
  }

  return {
    events,
    allows,
    /** Its sender was allowed when it came, and is not now. Settings that cannot be read remove nobody. */
    isWithdrawn: (message?: { address: string; user: string }): boolean =>
      Boolean(message && current && !allows(splitAddress(message.address)[0], message.user)),
    all: () => PLATFORMS.flatMap((platform) => gateways.get(platform) ?? []),
    settingsOf: (platform: Platform): GatewaySettings => gateways.get(platform)?.settings ?? {},
    /** Reads the settings again. Broken ones throw, and change nothing. */
    refresh: (reconnect?: Platform): Promise<void> => inLine(() => apply(reconnect)),
    /** Throws why there is none. */
    linkTo(platform: Platform): Link {
      const gateway = gateways.get(platform);
      if (gateway?.link && !stopped) return gateway.link;
      if (gateway || !current) throw new Error(gateway?.problem ?? `There is no connection to ${platform}.`);
      throw new Refusal(notSetUp(platform));
    },
    /** Waits so long, or until a connection comes or goes. */
    pause: (ms: number): Promise<unknown> =>
      once(events, "change", { signal: AbortSignal.timeout(ms) }).catch(() => {}),
    /** The owner's private chat, on the platform of `near` if there is one. Twitch has none. */
    ownerAddress(near = ""): string | undefined {
      const [telegram, discord] = [gateways.get("telegram")?.settings.owner, gateways.get("discord")?.settings.owner];
      const addresses = [telegram && `telegram:${telegram}`, discord && `discord:@${discord}`].filter(Boolean);
      return addresses.find((address) => splitAddress(address!)[0] === splitAddress(near)[0]) ?? addresses[0];
    },
    stop(): void {
      stopped = true;
      for (const { ending } of gateways.values()) ending.abort();
    },
  };
}
