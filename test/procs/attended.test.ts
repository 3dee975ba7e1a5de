import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { attend } from "../gate/support.ts";
import { bash, createProject, until } from "../support/project.ts";
import { act, freePort, serverOn, start } from "./support.ts";

const commandIn =
  (session) =>
  async (name, argument = "") =>
    JSON.stringify(await session.call("session.command", { name, argument }));

test("/procs, /logs and /stop", async () => {
  const port = await freePort();
  const steps = [start(`echo starting; ${serverOn(port)}`, { port }), "Up.", bash("true")];
  const { session, model } = await attend(createProject(), { steps });
  const command = commandIn(session);
  await session.run("Start it.");

  expect(await command("procs")).toMatch(new RegExp(`"p1","running for [^"]+","${port}"`));
  expect(await command("logs", "1")).toContain('"output":"starting"');
  expect(await command("stop", "all")).toContain("p1 stopped.");
  await session.run("Go on.");
  expect(JSON.stringify(model.requests.at(-1))).toMatch(/Process p1 \(echo starting[^\]]* stopped\]/);
});

test("/kill asks first", async () => {
  const own = spawn("sleep", ["600"]);
  onTestFinished(() => void own.kill());
  const exited = once(own, "exit");
  const { session, questions } = await attend(createProject(), { answers: ["keep", "kill"] });
  const command = commandIn(session);

  await expect(command("kill", "node")).rejects.toThrow("Give a process's number");
  expect(await command("kill", `${own.pid}`)).toContain("left running");
  expect(questions[0].view.command).toBe("sleep 600");
  expect(own.signalCode).toBe(null);
  await command("kill", `${own.pid}`);
  expect(await exited).toEqual([null, "SIGTERM"]);
});

test("git push to a real server costs one question", async () => {
  const project = createProject();
  const [port, remote] = [await freePort(), `${project.root}/remote.git`];
  project.git("init", "-q", "--bare", remote);
  const options = ["--listen=127.0.0.1", `--port=${port}`, "--export-all", "--enable=receive-pack", "--verbose"];
  const daemon = spawn(`${project.git("--exec-path").trim()}/git-daemon`, [...options, `--base-path=${project.root}`]);
  onTestFinished(() => void daemon.kill());
  let said = "";
  daemon.stderr.on("data", (text) => (said += text));
  await until(() => said.includes("Ready"));
  project.git("remote", "add", "origin", `git://127.0.0.1:${port}/remote.git`);

  const steps = [bash("git commit -qm more --allow-empty"), bash("git push -u origin main")];
  const { session, questions } = await attend(project, { steps, answers: ["allow"] });
  await session.run("Push it.");

  expect(questions).toHaveLength(1);
  expect(execFileSync("git", ["-C", remote, "log", "-1", "--format=%s", "main"], { encoding: "utf8" })).toBe("more\n");
});

test("after a switch to a read-only profile, a shell from before takes no input", async () => {
  const project = createProject();
  const steps = [start("bash", { timeout: 1 }), "Up.", act("send", { input: "touch a" }), bash("touch b")];
  const { session, model } = await attend(project, { steps });
  await session.run("Start it.");
  await commandIn(session)("agent", "explore");
  await session.run("Go on.");

  expect([project.has("a"), project.has("b")]).toEqual([false, false]);
  expect(model.result(1).text).toContain("Nothing was sent");
  expect(model.result(2).text).toContain("[Your profile is read-only. Write scratch files in /tmp.]");
});
