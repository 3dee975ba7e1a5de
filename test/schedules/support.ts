// A daemon whose clock a test sets, with a scripted model and a stand-in for Telegram.
import { once } from "node:events";
import { renameSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { runDaemon } from "../support/daemon.ts";
import { createProject, until } from "../support/project.ts";

export const OWNER = "100";

export async function telegram() {
  const chat = { url: "", sent: [], failure: undefined, attempts: 0, updates: [] };
  const server = createServer(async (request, response) => {
    const method = request.url.split("/").at(-1);
    const body = await json(request).catch(() => ({}));
    const answer = (result) => response.end(JSON.stringify({ ok: true, result }));
    if (method === "getMe") return answer({ id: 1, is_bot: true, username: "bot" });
    if (method === "getUpdates") return setTimeout(() => answer(chat.updates.splice(0)), 50);
    if (method !== "sendMessage") return answer(true);
    chat.attempts++;
    const error_code = chat.failure?.(body);
    if (error_code) return response.end(JSON.stringify({ ok: false, error_code, description: "Not now" }));
    answer({ message_id: chat.sent.push({ to: String(body.chat_id), text: body.text }) });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(chat, { url: `http://127.0.0.1:${server.address().port}` });
}

/** The last thing that the model was told. */
export const lastWords = ({ blocks }) =>
  blocks
    .slice(blocks.findLastIndex(({ role }) => role !== "user") + 1)
    .map(({ text }) => text)
    .join("\n");

export async function createWorld(at, { otherwise = "Done.", config = "", env = {} } = {}) {
  const project = createProject({ git: false });
  const [model, chat] = await Promise.all([project.serve([], { otherwise }), telegram()]);
  const configure = (more) =>
    project.put(
      "~/.snaffle/config.toml",
      `${more}\n[chat.telegram]\ntoken = "1:stand-in"\nowner = "${OWNER}"\nallow = ["200"]\nbase_url = "${chat.url}"\n`,
    );
  function setClock(time) {
    project.put("~/clock.new", String(new Date(time).getTime() - Date.now()));
    renameSync(project.path("~/clock.new"), project.path("~/clock"));
  }
  configure(config);
  setClock(at);

  const world = {
    project,
    model,
    chat,
    configure,
    setClock,
    daemon: undefined,
    call: undefined,
    agent: (name, keys = {}) =>
      project.put(
        `~/.snaffle/agents/${name}/AGENT.md`,
        `---\n${Object.entries({ workspace: project.workspace, ...keys })
          .map(([key, value]) => `${key}: ${JSON.stringify(value)}`)
          .join("\n")}\n---\nYou are ${name}.\n`,
      ),
    async start() {
      world.daemon = await runDaemon(project, {
        ...model.env,
        NODE_OPTIONS: `--require ${join(import.meta.dirname, "clock.cjs")}`,
        CLOCK_FILE: project.path("~/clock"),
        TZ: "UTC",
        ...env,
      });
      world.call = (await world.daemon.client()).call;
      await world.call("schedules.list", {});
    },
    /** The oldest first. */
    log: async (id?) => (await world.call("schedules.log", { id, limit: 1000 })).reverse(),
    states: async (id?) => (await world.log(id)).map(({ state, times }) => (times ? `${state} ${times}` : state)),
    /** Waits until no run is open and no report is on its way. */
    settle: () =>
      until(async () =>
        (await world.log()).every(({ state, delivery }) => !/waiting|running/.test(state) && delivery !== "pending"),
      ),
    async goTo(time) {
      setClock(time);
      await world.settle();
    },
  };
  return world;
}
