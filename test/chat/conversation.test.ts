// Commands, and what a crash may not do to a message.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { until } from "../support/project.ts";
import { chatProject, chatting, FRIEND, heard, held, textsOf } from "./support.ts";

const timesIn = (request, text) => request.blocks.filter((block) => block.text.includes(text)).length;

test("killed between receiving and replying, it acts once and answers after the restart", async () => {
  const thinking = held("Never sent.");
  const { platform, model, ...chat } = await chatting("telegram", [thinking, "The answer."]);
  platform.deaf = true;
  platform.say("/restart");
  await heard(platform, "no command /restart");
  platform.say("the question");
  await until(() => thinking.reached);
  await chat.daemon.kill();

  // Telegram delivers both again.
  expect(platform.unconfirmed).toHaveLength(2);
  await chat.start();
  await heard(platform, "The answer");
  platform.say("/status");
  await heard(platform, "is idle");
  expect(textsOf(platform)).toHaveLength(3);
  expect(model.requests).toHaveLength(2);
  expect(timesIn(model.requests[1], "the question")).toBe(1);
});

test("a message is on disk before it is acknowledged, and a reply goes on after a crash from the part that failed", async () => {
  const chat = await chatting("telegram", [`${"a".repeat(4000)}\n\n${"b".repeat(4000)}`]);
  const { platform, project, model } = chat;
  platform.failures.push(undefined, ...Array(50).fill("outage"));
  platform.say("keep this");
  await until(() => platform.unconfirmed.length === 0);
  expect(project.text("~/.snaffle/chat-inbox.jsonl")).toContain("keep this");
  await until(() => platform.tries.length > 1);
  await chat.daemon.kill();
  platform.failures.length = 0;
  await chat.start();
  await heard(platform, "bbb");
  expect(textsOf(platform).map((text) => text[0])).toEqual(["a", "b"]);
  expect(model.requests).toHaveLength(1);
});

test.runIf(process.platform === "linux")("a disk that fills up does not make a part go out twice", async () => {
  const { platform, daemon } = await chatting("telegram", [`${"a".repeat(4000)}\n\n${"b".repeat(4000)}`]);
  platform.failures.push(...Array(50).fill("outage"));
  platform.say("go");
  await until(() => platform.tries.length > 0);
  execFileSync("prlimit", [`--pid=${daemon.run.child.pid}`, "--fsize=0"]);
  platform.failures.length = 0;
  await until(() => platform.sent.length > 1);
  expect(textsOf(platform).map((text) => text[0])).toEqual(["a", "b"]);
});

test("what was said on Discord while the daemon was down is answered, but not what it had refused", async () => {
  const chat = await chatting("discord", ["One.", "Two.", "Three."]);
  const { platform, project, model } = chat;
  platform.say(`${platform.mention} first`, { group: true });
  await heard(platform, "One");
  platform.say(`${platform.mention} refused words`, { group: true, user: "666" });
  await until(async () => (await chat.status()).refused.length === 1);
  expect((await project.snaffle(["chat", "allow", "discord", "666"])).code).toBe(0);
  await chat.daemon.kill();
  platform.say(`${platform.mention} second`, { group: true });
  for (let count = 0; count < 150; count++) platform.say("among ourselves", { group: true });
  platform.say(`${platform.mention} third`, { group: true });
  await chat.start();
  await heard(platform, "Three");
  expect(textsOf(platform)).toEqual(["One.", "Two.", "Three."]);
  expect(model.requests.at(-1).text).toMatch(/first[^]*second[^]*third/);
  expect(model.requests.at(-1).text).not.toContain("refused words");
});

test("/status, /stop and /new, and each chat's own history", async () => {
  const thinking = held("Never sent.");
  const failure = { status: 400, message: "The model is unwell." };
  const { platform, model } = await chatting("telegram", ["Noted.", "Hello, friend.", thinking, "Afresh.", failure]);
  platform.say("my secret is plum");
  await heard(platform, "Noted");
  platform.say("/etc/hosts is what?", { user: FRIEND });
  await heard(platform, "Hello, friend", FRIEND);
  expect(model.requests[1].text).not.toContain("plum");

  platform.say("think hard");
  await until(() => thinking.reached);
  expect(model.requests[2].text).toContain("plum");
  platform.say("and then this");
  platform.say("/status");
  await heard(platform, /working for .*1 message in line[^]*tokens[^]*telegram:5000000123/);
  platform.say("/stop@bit_bot");
  await heard(platform, "Stopped");
  platform.say("/new");
  platform.say("begin again");
  await heard(platform, "Afresh");
  expect(model.requests[3].text).not.toMatch(/plum|and then this/);

  platform.say("", { more: { text: undefined, voice: { file_id: "v" } } });
  await heard(platform, "cannot read a recording");
  platform.say("fail");
  await heard(platform, /Not finished.*unwell/);
  expect(textsOf(platform)).toHaveLength(8);
});

test.for(["while the daemon runs", "before a restart"])(
  "the waiting messages of someone removed %s do not run",
  async (when) => {
    const thinking = held("For the friend.");
    const chat = await chatting("telegram", [thinking, ...Array(3).fill("For anyone.")]);
    const { platform, project, model } = chat;
    const say = (text, user?) => platform.say(`${platform.mention} ${text}`, { group: true, user });
    say("begun", FRIEND);
    await until(() => thinking.reached);
    say("left waiting", FRIEND);
    say("the owner's words");
    say("/status");
    await heard(platform, "2 messages in line");
    if (when === "before a restart") await chat.daemon.kill();
    expect((await project.snaffle(["chat", "remove", "telegram", FRIEND])).code).toBe(0);
    if (when === "before a restart") await chat.start();
    else thinking.go();
    await heard(platform, "For anyone");
    expect(model.requests.at(-1).text).toContain("the owner's words");
    expect(model.requests.at(-1).text).not.toContain("left waiting");
    expect(textsOf(platform)).toEqual([expect.stringContaining("in line"), "For anyone."]);
  },
);

test("the owner has an agent's own conversation, and others have threads", async () => {
  const project = chatProject();
  project.put("~/.snaffle/agents/helper/AGENT.md", "---\nname: helper\n---\nYou are the lighthouse keeper.\n");
  const { platform, model, daemon } = await chatting("telegram", ["Aye.", "Ahoy.", "Plum."], {
    project,
    more: 'agent = "helper"',
  });
  platform.say("my secret is plum");
  await heard(platform, "Aye");
  platform.say("hello", { user: FRIEND });
  await heard(platform, "Ahoy");
  await (await daemon.client()).call("agents.run", { agent: "helper", inputId: "1", text: "what was it?" });
  expect(model.requests.map(({ text }) => [text.includes("lighthouse keeper"), text.includes("plum")])).toEqual([
    [true, true],
    [true, false],
    [true, true],
  ]);

  rmSync(project.path("~/.snaffle/agents/helper"), { recursive: true });
  platform.say("anyone?");
  await heard(platform, /no agent.*helper/i);
});
