import { randomId } from "../../src/base/ids.ts";
import { runDaemon } from "../support/daemon.ts";
import { createProject, until } from "../support/project.ts";

export const folderOf = (name) => `~/.snaffle/agents/${name}`;
export const fileOf = (name) => `${folderOf(name)}/AGENT.md`;
export const source = (header, role = "Keep the ledger.") => `---\n${header}\n---\n\n${role}\n`;
export const resultsIn = (request) => request.blocks.filter(({ kind }) => kind === "result").map(({ text }) => text);

export const AVATAR = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 110"><style>
svg { --avatar-color: teal } #working:target circle { opacity: .5 } #still:target circle { animation: none }
@media (prefers-reduced-motion: reduce) { * { animation: none } }
</style><g id="working"><g id="still"><circle id="face" r="40" fill="url(#tint)"/><use href="#face"/></g></g></svg>`;

/** A daemon with agents of these front matters, in which WORK stands for the workspace. */
export async function household(agents, steps = [], options = {}) {
  const project = createProject({ git: false });
  const define = (name, header, role?) =>
    project.put(fileOf(name), source(header.replace("WORK", project.workspace), role));
  for (const [name, header] of Object.entries(agents)) define(name, header, `Be ${name}.`);
  const model = await project.serve(steps, options);
  let daemon, connection;
  async function start() {
    daemon = await runDaemon(project, model.env);
    connection = await daemon.client();
  }
  await start();
  const call = (method, params = {}) => connection.call(`agents.${method}`, params);
  return {
    project,
    model,
    define,
    start,
    call,
    daemon: () => daemon,
    cli: (...args) => project.snaffle(["agents", ...args]),
    run: (agent, text = "Go.", more = {}) => call("run", { agent, text, inputId: randomId(), ...more }),
    pending: async (agent) => (await call("get", { agent })).pending.map(({ key }) => key),
    /** The question that its main conversation waits on. */
    async question(agent) {
      await until(async () => (await call("get", { agent })).state === "asking");
      const session = await daemon.session({ resume: (await call("session", { agent })).session });
      const { id, question } = await session.heard("question.asked");
      return {
        id,
        ...question,
        answer: (choice) => session.call("session.answer", { questionId: id, answer: { choice } }),
      };
    },
  };
}
