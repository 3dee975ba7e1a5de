// A page of the settings, as data. The built-in pages and a plugin's own have this one shape.
import type { Connection } from "../protocol/methods.ts";
import type { View } from "../protocol/views.ts";
import type { CommandOutput, Finding } from "./plugin.ts";
import type { Env, Places, Secrets } from "./services.ts";

type Values = Record<string, unknown>;

export interface Action {
  label: string;
  /** The JSON Schema of a form to fill in first. `run` gets only what fits it. */
  input?: object;
  /** What the form starts with, and what holds where a field is left empty. */
  values?: Values;
  fallbacks?: Values;
  /** A question to put first. */
  confirm?: string;
  /** What it acts on. If that has changed since the page was drawn, the action is refused. It never leaves the daemon. */
  basis?: unknown;
  run?(input: Values): CommandOutput | Promise<CommandOutput>;
  /** A slash command to run in place of `run`. Its questions are asked on the page. */
  command?: string;
}

export interface Item {
  name: string;
  detail?: string;
  tag?: string;
  state?: Finding["state"];
  actions?: Action[];
}

export interface PanelContent {
  about?: string;
  warnings?: string[];
  views?: View[];
  items?: Item[];
  actions?: Action[];
}

export interface PanelContext {
  places: Places;
  env: Env;
  secrets: Secrets;
  connection: Connection;
}

/** It is called each time that the page is drawn, and again before an action runs. */
export type Panel = (context: PanelContext, settings: Values) => PanelContent | Promise<PanelContent>;
