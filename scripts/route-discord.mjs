// Discord's library has no option for its gateway socket's proxy or certificate authorities, so the bundle gives it one.
const OPENING = "new WebSocketConstructor(url, [], {";

/** A rolldown plugin. */
export const routeDiscord = {
  name: "route-discord",
  transform: {
    filter: { id: /@discordjs\/ws\/dist\/index/ },
    handler(code) {
      if (!code.includes(OPENING))
        throw new Error(`@discordjs/ws no longer holds ${OPENING}. Bring route-discord.mjs up to date.`);
      return code.replace(OPENING, "$& ...(await this.strategy.manager.options.routeTo(url)),");
    },
  },
};
