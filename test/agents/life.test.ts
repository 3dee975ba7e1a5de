import { expect, test } from "vitest";
import { latch, never } from "../hands/support.ts";
import { bash, call, until, write } from "../support/project.ts";
import { folderOf, household, resultsIn } from "./support.ts";

const said = (request) =>
  request.blocks.filter(({ role, kind }) => role === "user" && kind === "text").map(({ text }) => text);

test("one conversation goes on, threads stand apart, and memory is in all of them", async () => {
  const steps = [call("remember", { note: "Rent is due on the 3rd." }), "Noted.", call("remember", { find: "oldest" })];
  const home = await household({ scribe: "name: Scribe" }, steps);
  const { project, model, cli, run } = home;
  const memory = `${folderOf("scribe")}/memory.md`;
  project.put(memory, `# Memory\n\n- The oldest note\n${"- Später, später\n".repeat(300)}`);
  expect(await cli("run", "scribe", "First.")).toMatchObject({ code: 0, stdout: "Noted.\n" });
  expect(project.text(memory)).toMatch(/später\n- \d{4}-\d\d-\d\d Rent is due on the 3rd\.\n$/);
  await home.daemon().kill();
  await home.start();

  await run("scribe", "Aside.", { thread: "taxes" });
  expect([said(model.requests[2]), model.requests[2].text.includes("oldest note")]).toEqual([["Aside."], false]);
  expect(model.requests[2].text).toContain("Rent is due");
  expect(resultsIn(model.requests[3])).toEqual(["- The oldest note"]);
  await run("scribe", "Second.");
  expect(said(model.requests.at(-1)).filter((text) => !text.startsWith("<notice>"))).toEqual(["First.", "Second."]);

  const { url, token } = home.daemon();
  const body = JSON.stringify({ agent: "scribe", chat_id: "7", text: "By post." });
  const response = await fetch(`${url}/message`, {
    method: "POST",
    body,
    headers: { authorization: `Bearer ${token()}` },
  });
  expect([(await response.json()).reply, model.requests.at(-1).text.includes("Be scribe.")]).toEqual(["Done.", true]);
  expect((await home.call("threads", { agent: "scribe" })).map(({ name }) => name)).toEqual(["chat 7", "taxes"]);
  expect((await home.call("log", { agent: "scribe", limit: 3 })).map(({ message }) => message)).toEqual([
    "By post.",
    "Second.",
    "Aside.",
  ]);
});

test.each(["killed", "stopped"])("an approval and the messages behind it outlive a daemon that is %s", async (how) => {
  const home = await household({ scribe: "workspace: WORK" }, [write("../outside.txt", "x"), "First.", "Second."]);
  const send = (inputId) => home.run("scribe", `Message ${inputId}.`, { inputId });
  send("a").catch(() => {});
  const asked = await home.question("scribe");
  send("b").catch(() => {});
  await until(() => home.project.text("~/.snaffle/runs.jsonl").includes("Message b."));
  if (how === "killed") await home.daemon().kill();
  else await Promise.all([home.project.snaffle(["daemon", "stop"]), home.daemon().run.ended]);

  await home.start();
  const again = await home.question("scribe");
  expect(again.id).toBe(asked.id);
  await until(async () => (await again.answer("allow")).first);
  await until(() => home.model.requests.length === 3);
  expect([(await send("a")).result, (await send("b")).result, (await send("a")).result]).toEqual([
    "First.",
    "Second.",
    "First.",
  ]);
  expect([home.project.has("../outside.txt"), home.model.requests.length]).toEqual([true, 3]);
});

test("a run ends at its timeout or when it is cancelled, and the next goes on", async () => {
  const steps = [write("../outside.txt", "x"), never];
  const { project, model, run, call: ask, define } = await household({ scribe: "workspace: WORK\ntimeout: 2s" }, steps);
  expect(await run("scribe")).toMatchObject({ outcome: "limit", reason: expect.stringContaining("2s") });
  define("scribe", "workspace: WORK");
  const runs = ["a", "b", "c"].map((inputId) => run("scribe", `Message ${inputId}.`, { inputId }));
  await until(() => model.requests.length === 2);
  for (const inputId of ["b", "a"]) await ask("cancel", { inputId });
  expect((await Promise.all(runs)).map(({ outcome }) => outcome)).toEqual(["interrupted", "interrupted", "done"]);
  expect([project.has("../outside.txt"), model.requests.at(-1).text.includes("Message b.")]).toEqual([false, false]);
});

test("the daily budget holds across threads and restarts, and verify decides the outcome", async () => {
  const home = await household({ thrifty: "budget: 0.000001", checked: "verify: test -e proof" }, [
    "One.",
    bash("touch other"),
  ]);
  await home.run("thrifty");
  await home.daemon().kill();
  await home.start();
  expect(await home.run("thrifty", "More.", { thread: "other" })).toMatchObject({
    outcome: "limit",
    steps: 0,
    reason: expect.stringContaining("daily budget"),
  });
  expect(await home.run("checked")).toMatchObject({ outcome: "check_failed", check: { command: "test -e proof" } });
});

test("where the price is unknown, a day's tokens are limited", async () => {
  const { run } = await household({ vague: "model: anthropic/unheard-of\nbudget: {tokens: 10}" });
  expect(await run("vague")).toMatchObject({ outcome: "done", cost: null });
  expect(await run("vague")).toMatchObject({
    outcome: "limit",
    steps: 0,
    reason: expect.stringContaining("10 tokens"),
  });
});

test("sub-agents have the model and thinking of `delegation`", async () => {
  const steps = [call("delegate", { tasks: [{ agent: "explore", brief: "Count the files." }] })];
  const { model, run } = await household(
    { boss: "thinking: off\ndelegation: {model: anthropic/claude-haiku-4-5, thinking: high}" },
    steps,
  );
  await run("boss");
  const [first, child, last] = model.requests.map(({ body }) => [body.model, body.thinking?.type === "enabled"]);
  expect([child, last]).toEqual([
    ["claude-haiku-4-5", true],
    [first[0], false],
  ]);
  expect(first[0]).not.toBe(child[0]);
});

test("a run's changes can be seen and reverted, and later ones stay", async () => {
  const steps = [[write("a.txt", "first\n"), bash("echo made > b.txt")], "One.", write("c.txt", "second\n")];
  const { project, run, cli } = await household({ scribe: "workspace: WORK" }, steps);
  await run("scribe");
  await run("scribe");
  const [, { id, filesChanged }] = JSON.parse((await cli("log", "scribe", "--json")).stdout);
  expect(filesChanged).toEqual(["a.txt", "b.txt"]);
  expect((await cli("history", "scribe", id)).stdout).toContain("+made");
  expect((await cli("revert", "scribe", id)).code).toBe(0);
  expect(["a.txt", "b.txt", "c.txt"].map(project.has)).toEqual([false, false, true]);
});

test("a task's result comes back, and only contacts that take tasks get one", async () => {
  const task = (to) => call("message_agent", { to, text: "Add it up.", thread: "sums" });
  const handedOver = latch();
  function otherwise(request) {
    if (request.text.includes("Be adder.")) return handedOver.after("It is 42.")(request);
    return resultsIn(request).length === 0 ? ["stranger", "loner", "adder"].map(task) : "Done.";
  }
  const agents = {
    boss: "collaboration: {contacts: [adder, loner]}",
    adder: "title: A",
    loner: "collaboration: {acceptTasks: false}",
    stranger: "title: S",
  };
  const { model, run } = await household(agents, [], { otherwise });
  await run("boss");
  handedOver.open();
  await until(() => model.requests.length === 4);
  const last = model.requests.at(-1);
  expect(resultsIn(last).join()).toMatch(/not among your contacts.*takes no tasks.*Handed over/);
  expect([last.text.includes("Be boss."), said(last).at(-1)]).toEqual([true, expect.stringContaining("It is 42.")]);
});

test("agents that answer each other for ever are stopped by the hop limit", async () => {
  const otherwise = ({ text, blocks }) =>
    blocks.at(-1).kind === "result"
      ? "Sent."
      : call("message_agent", { to: text.includes("Be ping.") ? "pong" : "ping", text: "You!" });
  const { model, run } = await household({ ping: "title: Ping", pong: "title: Pong" }, [], { otherwise });
  await run("ping");
  await until(() => model.requests.some((request) => resultsIn(request).at(-1)?.includes("4 hops")));
  expect(model.requests.filter(({ blocks }) => blocks.at(-1).kind !== "result")).toHaveLength(5);
});
