// Opt-in: a real model behind llama.cpp's server works in a clone of this repository, on each wire that the server speaks.
//   GGUF=model.gguf [LLAMA_SERVER=path] [TEMPLATE=test/real/chatml-tools.jinja] npm test -- test/real
// A weak model may fail the task. What is checked is that the harness does not.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createProject } from "../support/project.ts";

const { GGUF, LLAMA_SERVER = "llama-server", TEMPLATE } = process.env;
const MINUTES = 60_000;
const TASKS = {
  read: {
    prompt: "Use the read tool on the file LICENSE, then tell me which licence it is.",
    solved: (_, { result }) => /MIT/.test(result),
  },
  edit: {
    prompt: 'Use the edit tool on the file package.json to replace "0.1.0" with "0.2.0".',
    solved: (project) =>
      project.git("diff", "--numstat").trim() === "1\t1\tpackage.json" &&
      JSON.parse(project.text("package.json")).version === "0.2.0",
  },
};

describe.skipIf(!GGUF)("a real model", () => {
  let server;
  let url;

  beforeAll(async () => {
    const finder = createServer().listen(0, "127.0.0.1");
    await once(finder, "listening");
    const { port } = finder.address();
    await once(finder.close(), "close");
    url = `http://127.0.0.1:${port}`;
    const template = TEMPLATE ? ["--chat-template-file", resolve(TEMPLATE)] : [];
    server = spawn(
      LLAMA_SERVER,
      ["-m", GGUF, "--port", port, "-c", "8192", "-np", "1", "--jinja", "--temp", "0", ...template],
      { stdio: "ignore" },
    );
    while (server.exitCode === null && !(await fetch(`${url}/health`).catch(() => undefined))?.ok)
      await new Promise((done) => setTimeout(done, 250));
  }, 5 * MINUTES);
  afterAll(() => server?.kill("SIGKILL"));

  const cases = ["chat", "anthropic", "responses"].flatMap((wire) => Object.keys(TASKS).map((task) => [task, wire]));
  test.for(cases)("takes the %s task on the %s wire", { timeout: 15 * MINUTES }, async ([task, wire]) => {
    const project = createProject({ git: false });
    project.git("clone", "-q", resolve(import.meta.dirname, "../.."), ".");
    project.put("~/.snaffle/config.toml", "[providers.llamacpp.models.real]\nmax_output = 200\n");
    const env = { SNAFFLE_BASE_URL: `${url}/v1`, SNAFFLE_WIRE: wire, SNAFFLE_MODEL: "llamacpp/real" };
    const run = await project.snaffle(
      ["-p", TASKS[task].prompt, "--bare", "--max-turns", "3", "--output-format", "json"],
      { env },
    );
    const record = run.record();
    const events = project.events();
    const calls = events.flatMap(({ parts = [] }) => parts.filter(({ type }) => type === "call"));
    console.log(
      `${task} on ${wire}: ${TASKS[task].solved(project, record) ? "solved" : "not solved"}, ${calls.length} calls\n${run.stderr}${record.result}`,
    );

    expect(events.filter(({ type }) => type === "model.failed")).toEqual([]);
    expect(
      events
        .filter(({ type }) => type === "tool.finished")
        .map(({ callId }) => callId)
        .toSorted(),
    ).toEqual(calls.map(({ id }) => id).toSorted());
    expect(record.usage.output_tokens).toBeGreaterThan(0);
    expect(events.at(-1)).toMatchObject({ type: "turn.ended", outcome: record.outcome });
  });
});
