import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { runDaemon } from "../support/daemon.ts";
import { createProject, until } from "../support/project.ts";
import { discord } from "./stand-ins/discord.ts";
import { telegram } from "./stand-ins/telegram.ts";
import { twitch } from "./stand-ins/twitch.ts";

export const STAND_INS = { telegram, discord, twitch };
export const FRIEND = "4242";

/** A project whose processes reach nothing but this machine, and fail the test if they try. */
export function chatProject() {
  const project = createProject();
  project.put("~/strays", "");
  Object.assign(project.env, {
    NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, "loopback-only.cjs"))}`,
    STRAY_CONNECTIONS: project.path("~/strays"),
    SNAFFLE_PORT: "0",
  });
  onTestFinished(() => expect(project.text("~/strays")).toBe(""));
  return project;
}

export const table = (platform, more = "", url = platform.url) =>
  `[chat.${platform.name}]\nbase_url = "${url}"\ntoken = "${platform.token}"\nowner = "${platform.owner}"\nallow = ["${FRIEND}"]\n${more}\n`;

/** Waits for a message that matches, and gives it. */
export async function heard(platform, pattern, chat?) {
  const find = () => platform.sent.find((each) => each.text.match(pattern) && (!chat || each.chat === chat));
  await until(find).catch(() => expect(platform.sent).toEqual(`a message like ${pattern}`));
  return find();
}

export const textsOf = (platform) => platform.sent.map(({ text }) => text);

/** A model's step that waits to be let go. */
export function held(reply) {
  const step = () => ((step.reached = true), new Promise((resolve) => (step.go = () => resolve(reply))));
  step.reached = false;
  return step;
}

/** A daemon that is connected to a stand-in, which knows an owner and a friend. */
export async function chatting(
  name,
  steps = [],
  { top = "", more = "", project = chatProject(), config = undefined } = {},
) {
  const platform = await STAND_INS[name]();
  const model = await project.serve(steps);
  Object.assign(project.env, model.env);
  project.put("~/.snaffle/config.toml", config?.(platform) ?? `${top}\n${table(platform, more)}`);
  const chat = { project, platform, model, daemon: undefined, status: undefined, start };
  async function start() {
    chat.daemon = await runDaemon(project);
    const client = await chat.daemon.client();
    chat.status = async () => (await client.call("chat.status", {})).find((each) => each.platform === name);
    if (!config) await until(async () => (await chat.status()).state === "connected");
  }
  await start();
  return chat;
}
