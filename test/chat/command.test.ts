// `snaffle chat`, and the settings.
import { expect, test } from "vitest";
import { until } from "../support/project.ts";
import { chatProject, chatting, FRIEND, heard, STAND_INS, table } from "./support.ts";

const onlyAddress = { config: ({ name, url }) => `# mine\n[chat.${name}]\nbase_url = "${url}"\n` };
const codeIn = ({ stdout }) => /Send (\w{8}) /.exec(stdout)[1];

test("add, pair, allow and remove take effect in a running daemon, and ids keep every digit", async () => {
  const { platform, project, model, status } = await chatting("discord", ["Hello, owner.", "Hello, you."], onlyAddress);
  const chat = (args, input?) => project.snaffle(["chat", ...args.split(" ")], { input });
  expect(await chat("add discord", "my token")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("nothing was changed"),
  });
  const added = await chat("add discord", `\ufeff${platform.token}\r\n`);
  expect(added.stdout).toContain("Connected as bit.");

  platform.say("AAAAAAAA", { user: "666" });
  platform.say(codeIn(added).toLowerCase());
  await heard(platform, "you are the owner");
  platform.say(codeIn(added), { user: "667" });
  await heard(platform, /private.*667/);
  platform.say("hello");
  await heard(platform, "Hello, owner");
  platform.say(codeIn(await chat("pair discord")), { user: FRIEND });
  await heard(platform, "Paired.", platform.chatOf(FRIEND));

  const id = "1290000000000000457";
  await chat(`allow discord ${id}`);
  platform.say("hello", { user: id });
  await heard(platform, "Hello, you");
  const expected = { owner: "1290000000000000123", allow: [FRIEND, id] };
  expect(JSON.parse((await chat("status --json")).stdout)).toMatchObject([expected]);
  expect(await status()).toMatchObject(expected);
  expect((await chat("status")).stdout).toMatch(/connected as bit[^]*refused +666 \(User666\), 667/);
  expect(project.text("~/.snaffle/config.toml")).toMatch(/# mine[^]*"1290000000000000123"/);
  expect(project.text("~/.snaffle/config.toml")).not.toContain(platform.token);

  await chat(`remove discord ${id}`);
  platform.say("hello again", { user: id });
  await heard(platform, `private.*${id}`);
  expect(model.requests).toHaveLength(2);
  expect((await chat("remove discord")).code).toBe(0);
  await until(() => platform.sockets.clients.size === 0);
  expect(project.text("~/.snaffle/secrets.json")).not.toContain(platform.token);
  expect((await chat("status")).stdout).toContain("No chat is set up");
});

test.each([
  ["telegram", "1:wrong"],
  ["discord", "not.the.token"],
  ["twitch", "wrong"],
])("a token that %s refuses replaces nothing", async (name, input) => {
  const [project, platform] = [chatProject(), await STAND_INS[name]()];
  project.put("~/.snaffle/config.toml", onlyAddress.config(platform));
  await project.snaffle(["secret", "set", `chat.${name}`], { input: platform.token });
  expect(await project.snaffle(["chat", "add", name], { input })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Nothing was changed.*not accepted/),
  });
  expect(project.text("~/.snaffle/secrets.json")).toContain(platform.token);
});

test("a Telegram bot whose messages go to a webhook is never called connected", async () => {
  const { platform, project } = await chatting("telegram", [], onlyAddress);
  platform.hasWebhook = true;
  const added = await project.snaffle(["chat", "add", "telegram"], { input: platform.token });
  expect(added).toMatchObject({ code: 1, stderr: expect.stringContaining("Another program") });
  expect(project.text("~/.snaffle/logs/daemon.log")).not.toContain("is connected");
});

test("Twitch signs in by device code, and a token that has run out is renewed", async () => {
  const { platform, project, status } = await chatting("twitch", ["Hello."], onlyAddress);
  platform.lifetime = 1;
  const added = await project.snaffle(["chat", "add", "twitch", "--client-id", "app123", "--channel", "#Other"]);
  expect(added.stdout).toMatch(/confirm the code ABCDEFGH[^]*Connected as bit/);
  const [first, logins] = [platform.token, platform.logins.length];
  platform.drop();
  await until(async () => platform.logins.length > logins && (await status()).state === "connected");
  expect(platform.token).not.toBe(first);
  platform.say(codeIn(added), { group: true });
  await heard(platform, "you are the owner");
});

test("an id without quotes is refused with the remedy", async () => {
  const project = chatProject();
  for (const line of ["owner = 1290000000000000123", "allow = [1290000000000000123]", "owner = 5000000123"]) {
    project.put("~/.snaffle/config.toml", `[chat.discord]\n${line}\n`);
    expect(await project.snaffle(["chat"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/config.toml:2: .*in quotes/),
    });
  }
  project.put("~/.snaffle/config.toml", "");
  await project.snaffle(["config", "set", "chat.discord.owner", "1290000000000000123"]);
  expect(project.text("~/.snaffle/config.toml")).toContain('"1290000000000000123"');
});

test("an id keeps every digit through the web UI's form", async () => {
  const { project, daemon, status } = await chatting("discord");
  const [client, place] = [await daemon.client(), { workspace: project.workspace, panel: "chat" }];
  const { form } = await client.call("settings.panel", place);
  const id = "1290000000000000457";
  const input = JSON.parse(JSON.stringify(form.values).replace(`"${FRIEND}"`, `"${id}"`));
  await client.call("settings.act", { ...place, action: form.id, input });
  expect(await status()).toMatchObject({ state: "connected", owner: "1290000000000000123", allow: [id] });
});

test("a project has no say, and the user's own edit needs no restart", async () => {
  const { platform, project, status, daemon } = await chatting("telegram", ["Hello."], { config: () => "" });
  project.put(".snaffle/config.toml", table(platform));
  expect((await project.snaffle(["trust"])).code).toBe(0);
  expect(await status()).toBeUndefined();
  await expect((await daemon.client()).call("chat.pair", { platform: "telegram" })).rejects.toThrow("not set up");

  project.put("~/.snaffle/config.toml", table(platform));
  platform.say("hello");
  await heard(platform, "Hello");
  project.put("~/.snaffle/config.toml", `${table(platform)}\nbroken`);
  platform.say("/status");
  await heard(platform, "is idle");
});
