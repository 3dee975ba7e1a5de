import { expect, test } from "vitest";
import { bash, call, until, write } from "../support/project.ts";
import { chatting, FRIEND, heard } from "./support.ts";

const MANUAL = { top: 'permission = "manual"' };

test.each(["telegram", "discord"])("on %s an approval goes to the owner, who alone answers it", async (name) => {
  const { platform, project } = await chatting(name, [write("a.txt", "@everyone\n"), "Written."], MANUAL);
  platform.say("write it", { user: FRIEND });
  const { text, buttons } = await heard(platform, "asks to approve", platform.chatOf(platform.owner));
  expect(text).toMatch(/4242[^]*a\.txt[^]*\+@everyone/);
  await heard(platform, "asked the owner", platform.chatOf(FRIEND));
  platform.press(buttons[0], FRIEND);
  platform.press(buttons[0], "666");
  await heard(platform, "Only the owner");
  expect(project.has("a.txt")).toBe(false);

  platform.press(buttons[0]);
  await heard(platform, "Written", platform.chatOf(FRIEND));
  expect(project.text("a.txt")).toBe("@everyone\n");
  platform.press(buttons[0]);
  await heard(platform, "not open");
});

test("an approval waits through a kill and a stop, is asked once, and takes an answer given meanwhile", async () => {
  const chat = await chatting("telegram", [bash("echo ran >> count"), "It ran."], MANUAL);
  const { platform, project } = chat;
  platform.say("run it");
  const { buttons } = await heard(platform, "echo ran >> count");
  await until(async () => (await chat.status()).waiting === 0);
  await chat.daemon.kill();
  await chat.start();
  await project.snaffle(["daemon", "stop"]);
  await chat.daemon.run.ended;
  platform.say(buttons[0]);
  await chat.start();
  await heard(platform, "It ran");
  expect(project.text("count")).toBe("ran\n");
  expect(platform.sent.filter((each) => each.buttons.length > 0)).toHaveLength(1);
});

test("a denial carries its reason, and the model's questions take a choice or words", async () => {
  const ask = call("ask", { question: "Which colour?", choices: ["2", "1"] });
  const steps = [write("a.txt", "x"), ask, call("ask", { question: "And why?" }), "Thanks."];
  const { platform, project, model } = await chatting("telegram", steps, MANUAL);
  platform.say("go");
  const { buttons } = await heard(platform, "asks to approve");
  platform.say("/allow");
  await heard(platform, "Name the question");
  platform.say("/status");
  await heard(platform, "waiting for the owner");
  expect(platform.sent.filter((each) => each.buttons.length > 0)).toHaveLength(2);
  platform.say(`${buttons.at(-1)} use b.txt`);

  platform.press((await heard(platform, "Which colour")).buttons[1]);
  await heard(platform, "And why");
  platform.say("because I like it");
  await heard(platform, "Thanks");
  expect(project.has("a.txt")).toBe(false);
  expect([0, 1, 2].map((index) => model.result(index).text)).toEqual([
    expect.stringContaining("use b.txt"),
    "The user answered: 1",
    "The user answered: because I like it",
  ]);
});

test("an owner who is only on Twitch is asked in the channel, without the file's content", async () => {
  const { platform, project } = await chatting("twitch", [write("a.txt", "private words"), "Written."], MANUAL);
  platform.say("write it");
  const { text } = await heard(platform, "asks to approve");
  expect(text).not.toContain("private words");
  platform.say(/!allow \w+/.exec(text)[0], { group: true });
  await heard(platform, "Written");
  expect(project.has("a.txt")).toBe(true);
});
