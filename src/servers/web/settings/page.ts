// What a built-in panel is given, and what it gives.
import type { Config } from "../../../config/load.ts";
import type { Scope } from "../../../config/places.ts";
import type { Action, PanelContent, PanelContext } from "../../../plugin/panel.ts";
import { ProtocolError } from "../../../protocol/errors.ts";

export interface Context extends PanelContext {
  config: Config;
  scope: Scope;
}

/** A form checks its own input, since the page holds stand-ins for its secrets. */
export type Content = PanelContent & { form?: Action; scoped?: boolean };

export interface Page {
  name: string;
  title: string;
  group: string;
  show(context: Context): Content | Promise<Content>;
}

export const stale = () =>
  new ProtocolError("busy", "This has been changed elsewhere since the page showed it, so nothing was done.");
