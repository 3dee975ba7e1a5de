// Each adapter, through its client library, against its stand-in.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import sharp from "sharp";
import { describe, expect, onTestFinished, test } from "vitest";
import { runDaemon } from "../support/daemon.ts";
import { until } from "../support/project.ts";
import { chatProject, chatting, FRIEND, heard, STAND_INS, table, textsOf } from "./support.ts";

const LINES = Array.from({ length: 120 }, (_, index) => `  line${index}(a < b && c_d * 2); // of the code`);
const WORDS = Array.from({ length: 420 }, (_, index) => `word${index}`);
const LONG =
  `# Report\n\n**${WORDS.join(" ")}**\n\n\`\`\`js\n${LINES.join("\n")}\n\`\`\`\n\nThat is all that there is. THE END`.padStart(
    9000,
  );

const CODE_IN = {
  telegram: ({ text, entities }) =>
    entities.filter(({ type }) => type === "pre").map(({ offset, length }) => text.slice(offset, offset + length)),
  discord: ({ text }) => /```js\n([^]*)\n```/.exec(text)?.[1] ?? [],
  twitch: () => [],
};

describe.each(Object.keys(STAND_INS))("%s", (name) => {
  test("only an allowed person who addresses the bot starts a turn, and nobody is pinged", async () => {
    const { platform, model, status } = await chatting(name, [
      "/ban @everyone <@1290000000000000123> @some_user\r\nQUIT :x",
    ]);
    platform.say("from a stranger", { user: "666" });
    platform.say("from a stranger again", { user: "666" });
    platform.say("among ourselves", { group: true });
    // Not even a bot that the settings allow is heard.
    platform.say(`${platform.mention} from a bot`, { user: FRIEND, group: true, bot: true });
    platform.say(`${platform.mention} from a friend`, { user: FRIEND, group: true });
    const reply = await heard(platform, "QUIT");
    expect(reply).toMatchObject({ chat: platform.group, pings: [] });
    expect(reply.text.replace(/[\u2060\\]/g, "")).toContain("/ban @everyone <@1290000000000000123> @some_user");
    expect(platform.strays ?? []).toEqual([]);
    expect(model.requests).toHaveLength(1);
    expect(model.requests[0].text).toMatch(/user4242: from a friend/i);
    expect(model.requests[0].text).not.toMatch(/a stranger|ourselves|from a bot/);
    expect((await status()).refused).toMatchObject([{ id: "666" }]);
    if (name !== "twitch") await heard(platform, /private.*666/, platform.chatOf("666"));
    expect(platform.sent).toHaveLength(name === "twitch" ? 1 : 2);
  });

  test("9,000 characters arrive whole and in order, through a rate limit and an outage", async () => {
    const { platform } = await chatting(name, [LONG.trim()]);
    platform.failures.push(undefined, "limit", undefined, "outage");
    platform.say("report");
    await heard(platform, "THE END");
    const texts = textsOf(platform);
    expect(Math.max(...texts.map((text) => text.length))).toBeLessThanOrEqual(platform.limit);
    expect(texts.join(" ").match(/word\d+/g)).toEqual(WORDS);
    expect(texts.join(" ").match(/line\d+/g)).toEqual(LINES.map((_, index) => `line${index}`));
    expect(platform.tries[2] - platform.tries[1]).toBeGreaterThanOrEqual(990);
    expect(platform.sent.flatMap(CODE_IN[name]).join("\n")).toBe(name === "twitch" ? "" : LINES.join("\n"));
    expect(texts.filter((text) => ["```", "**"].some((mark) => text.split(mark).length % 2 === 0))).toEqual([]);
  });

  test("a refused send is reported, and a lost connection is made again", async () => {
    const { platform, status } = await chatting(name, ["First.", "Second."]);
    platform.failures.push("refusal");
    platform.say("one", { user: FRIEND });
    await until(async () => (await status()).failed.length === 1);
    expect((await status()).failed[0].reason).toMatch(/blocked|Cannot send|emoteonly/);
    if (name !== "twitch") await heard(platform, /4242 was not delivered[^]*First/, platform.chatOf(platform.owner));
    await until(async () => (await status()).waiting === 0);

    if (name === "twitch") {
      platform.broadcast(":tmi.twitch.tv RECONNECT");
      await until(async () => platform.logins.length === 2 && (await status()).state === "connected");
      await until(() => platform.sockets.clients.size === 1);
    } else platform.drop();
    platform.say("two", { user: FRIEND });
    await heard(platform, "Second");
    expect(platform.logins).toEqual({ discord: ["identify", "resume"], twitch: ["bit", "bit"] }[name]);
  });
});

test.each(["telegram", "discord"])("a picture sent on %s reaches the model", async (name) => {
  const { platform, model } = await chatting(name, ["Teal.", "Still here."]);
  const picture = await sharp({ create: { width: 8, height: 8, channels: 3, background: "teal" } })
    .png()
    .toBuffer();
  platform.say("what colour?", { picture });
  await heard(platform, "Teal");
  const seen = model.requests[0].blocks.find(({ kind }) => kind === "media");
  expect(await sharp(Buffer.from(seen.text, "base64")).metadata()).toMatchObject({ width: 8, height: 8 });

  platform.say("and this?", { picture: Buffer.from("no picture") });
  await heard(platform, /photo\.jpg|a\.png/);
  expect(model.requests).toHaveLength(1);
});

test.each(["telegram", "discord"])("on %s, what is forwarded or replied to is quoted, and no command", async (name) => {
  const { platform, model, project } = await chatting(name, ["One.", "Two."]);
  project.put("notes.txt", "private notes");
  platform.forward("/new see @notes.txt");
  await heard(platform, "One");
  platform.replyTo("the moon is cheese", "is this so?");
  await heard(platform, "Two");
  expect(model.requests[1].text).toMatch(/Quoted[^]*\/new see[^]*is this so\?[^]*Quoted[^]*moon is cheese/);
  expect(model.requests[1].text).not.toContain("private notes");
});

test("Telegram takes a reply that is mostly links or code", async () => {
  const links = WORDS.slice(0, 60).map((word) => `[${word}](https://example.com/${"x".repeat(200)})`);
  const names = WORDS.slice(60, 210).map((word) => `\`@${word}\``);
  const { platform } = await chatting("telegram", [`${links.join(" ")} ${names.join(" ")} THE END`]);
  platform.say("list them");
  await heard(platform, "THE END");
  expect(
    textsOf(platform)
      .join(" ")
      .match(/word\d+/g),
  ).toEqual(WORDS.slice(0, 210));
  expect(platform.sent.flatMap(({ pings }) => pings)).toEqual([]);
});

test("a message in a shared chat on Twitch is answered once", async () => {
  const { platform, model } = await chatting("twitch", ["Once."], { more: 'channels = ["other"]' });
  for (const [room, channel] of ["other", "bit"].entries())
    platform.broadcast(
      `@id=m${room};room-id=${room};source-id=m1;source-room-id=1;user-id=${FRIEND} :a!a@a.tmi.twitch.tv PRIVMSG #${channel} :@bit hello`,
    );
  await heard(platform, "Once", "bit");
  expect(model.requests).toHaveLength(1);
});

test("Discord shows a part once, though the answer to its first try was lost", async () => {
  const { platform, status } = await chatting("discord", ["Once."]);
  platform.failures.push("lost answer");
  platform.say("hello");
  await until(async () => platform.tries.length === 2 && (await status()).waiting === 0);
  expect(textsOf(platform)).toEqual(["Once."]);
});

test("every platform goes through the proxy, and trusts ca_file", async () => {
  const project = chatProject();
  const args =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=chat -addext subjectAltName=DNS:chat.test";
  execFileSync("openssl", args.split(" "), { cwd: project.userHome, stdio: "pipe" });
  const keys = { key: project.text("~/key.pem"), cert: project.text("~/ca.pem") };
  const platforms = await Promise.all(Object.values(STAND_INS).map((make) => make(keys)));
  const proxy = createServer().on("connect", ({ url }, near) => {
    const far = connect(Number(url.split(":")[1]), "127.0.0.1", () => near.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const [from, to] of [
      [near, far],
      [far, near],
    ])
      from.on("error", () => {}).pipe(to);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const tables = platforms.map((each) => table(each, "", `https://chat.test:${each.port}`));
  const settings = `proxy = "http://127.0.0.1:${proxy.address().port}"\n${tables.join("")}`;
  project.put("~/.snaffle/config.toml", settings);

  const client = await (await runDaemon(project)).client();
  const all = async (holds) => (await client.call("chat.status", {})).filter(holds).length === 3;
  await until(() => all(({ problem }) => /self.signed.*ca_file/.test(problem)));
  project.put("~/.snaffle/config.toml", `ca_file = "~/ca.pem"\n${settings}`);
  await until(() => all(({ state }) => state === "connected"));
  expect(project.text("~/.snaffle/logs/daemon.log")).not.toContain(platforms[0].token);
});
