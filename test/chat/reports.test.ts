// Schedules and reminders that report to a chat.
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { bash, call, until, write } from "../support/project.ts";
import { telegram } from "./stand-ins/telegram.ts";
import { chatProject, chatting, FRIEND, heard, held, textsOf } from "./support.ts";

test("the steps of docs/morning-report.md end in a report, which can be answered", async () => {
  const page = readFileSync(new URL("../../docs/morning-report.md", import.meta.url), "utf8");
  const [setup, list, add, run, install] = [...page.matchAll(/```sh\nsnaffle (.*)\n```/g)].map(([, line]) =>
    line.split(" "),
  );
  const [project, platform] = [chatProject(), await telegram()];
  const model = await project.serve([
    bash("git log --oneline"),
    "1. Checkout was added.\n2. Refunds look unfinished.",
    "They lack tests.",
  ]);
  onTestFinished(() => project.snaffle(["daemon", "stop"]));
  async function succeed(args, options?) {
    const ended = await project.snaffle(args, options);
    expect(ended.code === 0 || ended.stdout + ended.stderr).toBe(true);
    return ended.stdout;
  }

  // The wizard needs a terminal, so this is what it saves.
  await succeed([...setup, "--help"]);
  const settings = Object.entries(model.settings).map(([key, value]) => `${key} = "${value}"\n`);
  project.put("~/.snaffle/config.toml", `${settings.join("")}[chat.telegram]\nbase_url = "${platform.url}"\n`);
  project.git("clone", "-q", ".", project.path("~/code/shop"));
  project.put("~/.snaffle/agents/scout/AGENT.md", /```markdown\n([^]*?)```/.exec(page)[1]);
  expect(await succeed(list)).toContain("scout");

  const added = await succeed(add, { input: platform.token });
  platform.say(`/start ${/t\.me\/bit_bot\?start=(\w+)/.exec(added)[1]}`);
  await heard(platform, "you are the owner");
  await succeed(run);
  await heard(platform, "Refunds look unfinished", platform.owner);
  expect(model.result(0).text).toContain("work");
  platform.say("tell me more about 2");
  await heard(platform, "They lack tests");
  expect(model.requests.at(-1).text).toMatch(/Refunds look unfinished[^]*tell me more about 2/);
  expect(await succeed([...install, "--dry-run"])).toContain("daemon");
});

test("a schedule's approval reaches the owner, and its report goes to its own address, not to the latest chat", async () => {
  const project = chatProject();
  const job = '{ name: daily, cron: "0 8 29 2 *", message: Report., deliver: "telegram:-1001234567890/7" }';
  project.put(
    "~/.snaffle/agents/scout/AGENT.md",
    `---\nname: scout\nworkspace: ${project.workspace}\npermission: manual\nschedule: [${job}]\n---\nReport.\n`,
  );
  const report = held("The private figures.");
  const { platform } = await chatting("telegram", [write("figures.txt", "42"), report, "Hello, friend."], { project });
  const run = project.start(["schedules", "run", "daily"]);
  platform.press((await heard(platform, /scout asks to approve/, platform.owner)).buttons[0]);
  await until(() => report.reached);
  platform.say("hello", { user: FRIEND });
  await heard(platform, "Hello, friend");
  report.go();
  expect(await heard(platform, "private figures")).toMatchObject({ chat: platform.group, message_thread_id: 7 });
  expect((await run.ended).code).toBe(0);
  expect(platform.sent.filter(({ chat }) => chat === FRIEND)).toHaveLength(1);
});

test("a reminder comes back to the chat in which it was set", async () => {
  const due = held("Time for tea.");
  const { platform } = await chatting("telegram", [call("remind", { in: "1s", message: "Tea." }), "I will.", due]);
  platform.say("remind me of tea", { user: FRIEND });
  await until(() => due.reached);
  platform.say("/status");
  await heard(platform, "is idle", platform.owner);
  due.go();
  expect((await heard(platform, "Time for tea")).chat).toBe(FRIEND);
});

test("the result of a task that an agent handed on comes back to the chat, after a crash too", async () => {
  const project = chatProject();
  project.put("~/.snaffle/agents/helper/AGENT.md", "---\nname: helper\n---\nHelp.\n");
  const working = held("Never sent.");
  let restarted = false;
  // The two threads ask the model in either order.
  const either = ({ text }) => (text.includes("Give it to a thread") ? "Handed on." : restarted ? "Seven." : working());
  const steps = [call("message_agent", { to: "self", thread: "count", text: "Count them." }), either, either, either];
  const chat = await chatting("telegram", [...steps, "There are seven."], { project, more: 'agent = "helper"' });
  chat.platform.say("Give it to a thread");
  await heard(chat.platform, "Handed on");
  await until(async () => working.reached && (await chat.status()).waiting === 0);
  await chat.daemon.kill();
  restarted = true;
  await chat.start();
  await heard(chat.platform, "There are seven");
  expect(textsOf(chat.platform)).toEqual(["Handed on.", "There are seven."]);
});
