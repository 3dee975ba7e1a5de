// The model sees masks in place of secrets. Written back or run, a mask would take the real value's place.
import { UserError } from "../../base/errors.ts";
import type { Plugin } from "../../plugin/plugin.ts";

export const secrets: Plugin = {
  name: "secrets",
  setup(api) {
    // Throwing here fails the call before anybody is asked about it, and is no denial.
    api.on("authorize", ({ args, effects }) => {
      if (effects.every(({ kind }) => kind === "read" || kind === "network")) return;
      const mask = api.secrets.maskIn(JSON.stringify(args));
      if (!mask) return;
      throw new UserError(
        `Nothing was done: ${mask} is a mask for a secret that you cannot see, and it would take the real value's place. ` +
          "To change a file that holds it, use edit on the text before or after the mask, and leave the mask out of both strings. " +
          "If the value itself is needed somewhere new, ask the user to put it there.",
      );
    });
  },
};
