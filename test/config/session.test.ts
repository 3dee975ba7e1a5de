import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { attend } from "./support.ts";

const PROJECT = ".snaffle/config.toml";

async function wanting(text = 'permission = "yolo"') {
  const project = createProject();
  project.put(PROJECT, text);
  const model = await project.serve([]);
  return { project, model, user: await attend(project, model.env) };
}

test("the trust question comes before the first input, says what is wanted, and is remembered", async () => {
  const { project, model, user } = await wanting();
  let requestsBefore;
  user.answers.push(() => ((requestsBefore = model.requests.length), { choice: "yes" }));
  await user.run("Hello");

  expect([requestsBefore, user.asked[0].view.items]).toEqual([0, [{ text: "switch to yolo mode", detail: PROJECT }]]);
  expect(await user.status()).toMatchObject({ permission: "yolo", warnings: [] });
  expect((await (await attend(project, model.env)).status()).permission).toBe("yolo");
  await user.command("/trust revoke");
  expect((await user.status()).permission).toBe("ask");
});

test("a refusal is not asked again in the session, and a folder that wants nothing is not asked about", async () => {
  const { user } = await wanting();
  await user.command("/trust", { choice: "no" });
  await user.run("Hello");
  expect([user.asked.length, (await user.status()).permission]).toEqual([1, "ask"]);

  const modest = await wanting('thinking = "low"');
  await modest.user.run("Hello");
  expect(modest.user.asked).toEqual([]);
});

test("what changes while the question is open is not granted", async () => {
  const { project, user } = await wanting('verify = "make"');
  await user.command("/trust", () => (project.put(PROJECT, 'verify = "make"\npermission = "yolo"'), { choice: "yes" }));
  expect(await user.status()).toMatchObject({ permission: "ask", warnings: [expect.stringContaining("yolo")] });
});

test("/config changes the file and the session", async () => {
  const { project, user } = await wanting("");
  expect(await user.command("/config thinking high")).toContain('In this session: thinking = "high"');
  await user.command('/config set verify "npm test"');
  expect([(await user.status()).thinking, project.text("~/.snaffle/config.toml")]).toEqual([
    "high",
    'thinking = "high"\nverify = "npm test"\n',
  ]);

  await user.command("/config unset thinking");
  expect(await user.command("/config thinking")).toBe("thinking is not set.");
  await user.call("session.configure", { permission: "strict" });
  expect(await user.command("/config")).toContain(JSON.stringify(["permission", '"strict"', "this session"]));
  await expect(user.command("/config thinkin low")).rejects.toThrow("Did you mean thinking?");
});
