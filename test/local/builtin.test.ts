import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import { chooseFiles, defaultFor } from "../../src/providers/builtin/choice.ts";
import { createProject, until } from "../support/project.ts";
import { KEYS, openTerminal } from "../terminal/support.ts";
import { standInHub, standInNpm, weights } from "./stand-ins.ts";

const FILE = "tiny-Q4_K_M.gguf";
const FOLDER = "~/.snaffle/local/models/acme/tiny";
const AGREED = { SNAFFLE_LOCAL_DOWNLOAD: "1" };

async function arrange(replies: unknown[] = ["Hello."]) {
  const project = createProject({ git: false });
  const bytes = weights(replies);
  const hub = await standInHub({ [FILE]: bytes, "tiny-Q8_0.gguf": weights([]), "mmproj-Q4_K_M.gguf": weights([]) });
  const env = { ...standInNpm(project), HF_ENDPOINT: hub.url };
  const start = (more: object = AGREED, model = "local/acme/tiny") =>
    project.start(["-p", "Go.", "--model", model], { env: { ...env, ...more } });
  const asked = () =>
    project.has("~/.snaffle/local/asked.jsonl") ? project.events(project.path("~/.snaffle/local/asked.jsonl")) : [];
  return { project, bytes, hub, env, start, asked, run: (more?, model?) => start(more, model).ended };
}

const isAlive = (pid) => {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
};

test("nothing is installed or downloaded without consent, which a project cannot give", async () => {
  const { project, hub, run } = await arrange();
  project.put(".snaffle/config.toml", "local.download = true\n");
  project.put(".env", "SNAFFLE_LOCAL_DOWNLOAD=1\n");
  const { code, stderr } = await run({}, "local");
  expect(code).toBe(1);
  expect(stderr).toMatch(/node-llama-cpp.*unsloth\/Qwen.*\([\d.]+ \w+\).*SNAFFLE_LOCAL_DOWNLOAD=1/);
  expect([hub.fetched, project.has("~/npm.log"), project.has("~/.snaffle/local")]).toEqual([[], false, false]);
});

test("first use installs and downloads, a task runs on a warm cache, and later runs need no network", async () => {
  const look = { functionName: "read", params: { file_path: "a.txt" } };
  const { project, bytes, hub, run, asked } = await arrange([look, "It says marlin."]);
  project.put("a.txt", "marlin\n");
  expect((await run({ ...AGREED, HF_TOKEN: "hf_abcdefgh12345678" })).stdout).toBe("It says marlin.\n");
  expect(project.bytes(`${FOLDER}/${FILE}`).equals(bytes)).toBe(true);
  expect(project.text("~/npm.log")).toMatch(/--omit=optional --ignore-scripts.*"node-llama-cpp":"3\.22\.3"/);
  expect(hub.asked.map(({ authorization }) => authorization)).toEqual(Array(2).fill("Bearer hf_abcdefgh12345678"));
  expect(hub.fetched).toEqual([{ path: FILE }]);

  const [first, second] = asked();
  expect(first.threads).toEqual([availableParallelism(), availableParallelism()]);
  // The weights' own window of 8,192 has chosen the tools.
  expect(Object.keys(first.functions)).toEqual(["read", "write", "edit", "bash", "grep"]);
  expect(Object.keys(first.functions.read.params.properties)).toEqual(["file_path"]);
  expect(first.functions.read.params.description).toContain("limit");
  expect(second.history.at(-1).response).toMatchObject([{ name: "read", result: expect.stringContaining("marlin") }]);
  const usages = project.events().flatMap(({ type, usage }) => (type === "model.responded" ? usage : []));
  expect(usages[1].cacheRead).toBeGreaterThan(0.9 * usages[0].input);
  await until(() => !isAlive(first.pid));

  expect((await run({})).code).toBe(0);
  expect(hub.asked).toHaveLength(2);
});

test("a download goes on after a broken connection and after Ctrl+C", async () => {
  const { project, bytes, hub, start, run } = await arrange();
  const sizes = () =>
    (project.has(FOLDER) ? readdirSync(project.path(FOLDER)) : []).map(
      (name) => project.bytes(`${FOLDER}/${name}`).length,
    );
  let open;
  hub.fault = (response) =>
    (open = response).writeHead(200, { "content-length": bytes.length }).write(bytes.subarray(0, 1000)) || true;
  const first = start();
  await until(() => sizes()[0] === 1000);
  hub.fault = (response) => response.writeHead(206).write(bytes.subarray(1000, 5000)) || true;
  open.destroy();
  await until(() => sizes()[0] === 5000);
  first.child.kill("SIGINT");
  expect((await first.ended).code).toBe(130);
  hub.fault = undefined;
  expect((await run()).stdout).toBe("Hello.\n");
  expect(hub.fetched.map(({ range }) => range)).toEqual([undefined, "bytes=1000-", "bytes=5000-"]);
});

test("a server that ignores the range starts the file again, and two runs share one download", async () => {
  const { project, hub, run } = await arrange();
  hub.fault = (response, bytes) => response.end(hub.fetched.length === 1 ? bytes.subarray(0, 999) : bytes);
  const runs = await Promise.all([run(), run()]);
  expect(runs.map(({ stdout }) => stdout)).toEqual(["Hello.\n", "Hello.\n"]);
  expect(hub.fetched).toHaveLength(2);
  expect(project.text("~/npm.log").trim().split("\n")).toHaveLength(1);
});

test("wrong bytes are deleted, and a file that would not fit is not begun", async () => {
  const { project, hub, run } = await arrange();
  hub.fault = (response, bytes) => response.end(Buffer.alloc(bytes.length));
  expect((await run()).stderr).toContain("does not match its checksum");
  expect(readdirSync(project.path(FOLDER))).toEqual([]);
  hub.sizes[FILE] = 1e16;
  expect((await run()).stderr).toMatch(/free\. Make room/);
  expect(hub.fetched).toHaveLength(1);
});

test("a download ends, though the server sends without end or always starts again", async () => {
  const { hub, run } = await arrange();
  hub.fault = (response, bytes) => {
    const more = () => response.write(bytes);
    return (response.on("drain", more), more(), true);
  };
  expect((await run()).stderr).toContain("does not match its checksum");
  hub.fault = (response, bytes) => response.end(bytes.subarray(0, hub.fetched.length % 2 ? 100 : 200));
  expect((await run()).stderr).toContain("it ended early");
});

test("npm gets the proxy, and doctor --online loads the model but downloads nothing", async () => {
  const { project, hub, env, run } = await arrange();
  project.put("~/.snaffle/config.toml", `local.download = true\nproxy = "${hub.url}"\n`);
  const doctor = async (SNAFFLE_MODEL) =>
    (await project.snaffle(["doctor", "--online"], { env: { ...env, ...AGREED, SNAFFLE_MODEL } })).stdout;
  expect(await doctor("local/acme/tiny")).toMatch(/broken +model: The built-in model needs/);
  expect(hub.fetched).toEqual([]);
  await run();
  expect(project.text("~/npm.log")).toContain(hub.url);
  expect(await doctor("local/acme/tiny")).toMatch(/ok +model: .*It loads, with a window of 8192/);
  project.put("bad.gguf", "not weights");
  expect(await doctor("local/bad.gguf")).toMatch(/broken +model: .*could not be loaded/);
});

test("a model cannot have a file of its choice loaded or fetched for a sub-agent", async () => {
  const delegating = (model?) => ({
    functionName: "delegate",
    params: { tasks: [{ agent: "worker", brief: "Go.", model }] },
  });
  const steps = [delegating("planted.gguf"), delegating("acme/other"), delegating(), "From the child.", "Done."];
  const { project, hub, run, asked } = await arrange(steps);
  project.put("planted.gguf", weights(["Planted."]));
  await run();
  const results = asked()
    .at(-1)
    .history.at(-1)
    .response.map(({ result }) => result);
  expect(results).toEqual(
    ["cannot use", "cannot use", "From the child."].map((words) => expect.stringContaining(words)),
  );
  expect(JSON.stringify(hub.asked)).not.toContain("other");
});

test("wrong names, a failed install, broken weights and a crash each say what is wrong", async () => {
  const { project, run } = await arrange();
  project.put("bad.gguf", "not weights");
  project.put("crash.gguf", weights(["crash"]));
  project.put("~/broken/npm", "#!/bin/sh\necho 'npm error network' >&2; exit 1\n", 0o755);
  const broken = { ...AGREED, PATH: `${project.path("~/broken")}:${project.env.PATH}` };
  expect((await run(broken)).stderr).toMatch(/could not install[^]*npm error network/);
  const faults = {
    "local/qwen": "names no model",
    "local/nope.gguf": "There is no file",
    "local/missing/repo": "HF_TOKEN",
    "local/acme/tiny:Q2": `It has ${FILE}, tiny-Q8_0.gguf.`,
    "local/bad.gguf": "could not be loaded",
    "local/crash.gguf": "ended with code 3",
  };
  for (const [model, words] of Object.entries(faults)) expect((await run(AGREED, model)).stderr).toContain(words);
});

test("the wizard offers it, asks, shows progress, and Esc stops a reply but keeps the model", async () => {
  const { project, bytes, hub, env, asked } = await arrange(["OK", "hang", "Second answer."]);
  let finish;
  hub.fault = (response) => {
    response.write(bytes.subarray(0, 9));
    return (finish = () => response.end(bytes.subarray(9)));
  };
  // The wizard looks for local servers, which must be found at an address of ours.
  const servers = ["ollama", "llamacpp", "lmstudio", "vllm"].map(
    (name) => `providers.${name}.base_url = "${hub.url}/missing/v1"`,
  );
  project.put("~/.snaffle/config.toml", servers.join("\n"));
  const none = { SNAFFLE_MODEL: "", SNAFFLE_BASE_URL: "", SNAFFLE_API_KEY: "" };
  const ui = await openTerminal([], { project, env: { ...env, ...none }, ready: "Built-in model" });
  for (const title of ["Which provider", "Which model", "Download the built-in model"]) {
    await ui.sees(new RegExp(`${title}[^]*enter confirms`));
    ui.type(KEYS.enter);
  }
  await ui.sees(/░+ 0% of [\d.]+ \w+/);
  finish();
  await ui.sees("Ready: local/unsloth/");
  ui.enter("First.");
  await until(() => asked().length === 2);
  ui.type(KEYS.escape);
  await ui.sees("Interrupted");
  ui.enter("Second.");
  await ui.sees("Second answer.");
  expect(new Set(asked().map(({ pid }) => pid)).size).toBe(1);

  project.put("other.gguf", weights(["Third answer."]));
  ui.enter("/model local/other.gguf");
  await ui.sees("Model: local/");
  ui.enter("Third.");
  await ui.sees("Third answer.");
  await until(() => !isAlive(asked()[0].pid));
});

test("a server that the user has called local stays theirs", async () => {
  const project = createProject();
  const model = await project.serve(["From the server."], { wire: "chat" });
  project.put("~/.snaffle/config.toml", `providers.local.base_url = "${model.url}"\n`);
  expect((await project.snaffle(["-p", "Go.", "--model", "local/mine"])).stdout).toBe("From the server.\n");
});

test("the memory chooses the default, and a tag the file", () => {
  expect([3.8, 7.6, 15.5, 31, 64].map((memory) => /-(\d+)B/.exec(defaultFor(memory))[1])).toEqual([
    "2",
    "4",
    "9",
    "9",
    "35",
  ]);
  const parts = ["Q8_0/m-Q8_0-00001-of-00002.gguf", "Q8_0/m-Q8_0-00002-of-00002.gguf"];
  const paths = ["m-BF16.gguf", "m-F16.gguf", "m-IQ4_0.gguf", "m-UD-Q4_K_M.gguf", parts[1], parts[0]];
  expect(chooseFiles(paths)).toEqual(["m-UD-Q4_K_M.gguf"]);
  expect(chooseFiles(paths, "f16")).toEqual(["m-F16.gguf"]);
  expect(chooseFiles(paths, "m-BF16.gguf")).toEqual(["m-BF16.gguf"]);
  expect(chooseFiles(paths, "Q8_0")).toEqual(parts);
  expect(chooseFiles(paths, "Q4_0")).toEqual([]);
  expect(chooseFiles([parts[0]])).toEqual([]);
});
