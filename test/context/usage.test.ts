import { appendFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { formatDay } from "../../src/base/format.ts";
import { usage } from "../../src/features/usage/index.ts";
import { openInProcess } from "../support/host.ts";
import { createProject, MODELS } from "../support/project.ts";
import { edits, JSON_OUT, reads } from "./support.ts";

const report = async (project, ...args) => JSON.parse((await project.snaffle(["usage", "--json", ...args])).stdout);

test("the totals are those of the runs, with a fork counted once, and follow a log that grows", async () => {
  const project = createProject();
  expect((await project.snaffle(["usage"])).stdout).toContain("Nothing has been spent");
  const runs = [await project.play(reads(project, 3, 2000), { args: JSON_OUT })];
  expect((await report(project)).total).toMatchObject(runs[0].record().usage);
  runs.push(await project.play([], { args: ["--continue", ...JSON_OUT] }));
  runs.push(await project.play([], { args: ["--fork", ...JSON_OUT], wire: "chat" }));
  appendFileSync(project.logs()[0], '{"type":"model.responded", damaged\n');

  const { total, groups } = await report(project, "--by", "model");
  expect(groups.map(({ model, requests }) => [model, requests]).sort()).toEqual([
    [MODELS.anthropic, 5],
    [MODELS.chat, 1],
  ]);
  expect(total.total_cost_usd).toBeCloseTo(
    runs.reduce((sum, run) => sum + run.record().total_cost_usd, 0),
    8,
  );
  expect((await report(project, "--by", "session")).groups).toHaveLength(2);
  expect((await project.snaffle(["usage"])).stdout).toMatch(new RegExp(`${formatDay(Date.now())} +6 [^]*model switch`));
});

test("each cache miss has its cause, and --since leaves out earlier days", async () => {
  const project = createProject();
  await project.play(reads(project, 30, 3000));
  const collapses = edits(project.events()).length;
  const earlier = project.events().map((event) => `${JSON.stringify({ ...event, at: event.at - 3 * 86_400_000 })}\n`);
  writeFileSync(project.logs()[0], earlier.join(""));
  // Each of these runs meets a new server, whose cache is empty.
  await project.play([], { args: ["--continue"] });
  await project.play([], { args: ["--continue"] });
  await project.play([], { args: ["--continue", "--bare"] });

  const { cache_misses } = (await report(project)).total;
  expect(collapses).toBeGreaterThan(0);
  expect(cache_misses).toMatchObject({
    compaction: { requests: collapses },
    idle: { requests: 1 },
    unexplained: { requests: 1 },
    "new epoch": { requests: 1 },
  });
  expect((await report(project, "--since", "2d")).total.requests).toBe(3);
  expect((await report(project, "--since", "2020-01-01")).groups).toHaveLength(2);
});

test("an unknown price is never shown as nothing", async () => {
  const project = createProject();
  await project.play([], { args: ["--model", "anthropic/house-model"] });
  expect((await report(project)).total.total_cost_usd).toBeNull();
  expect((await project.snaffle(["usage"])).stdout).toContain("unknown");
});

test.for([["--by", "week"], ["--since", "2027-02-30"], ["--since", "lately"], ["today"]])(
  "usage %s %s is refused",
  async (args) => {
    expect((await createProject().snaffle(["usage", ...args])).code).toBe(2);
  },
);

test("/usage shows the open session", async () => {
  const project = createProject();
  const session = await openInProcess(project, await project.serve([]), [usage]);
  await session.run("Hello.");
  const { views } = await session.call("session.command", { name: "usage", argument: "" });
  expect(views[0].rows[0].slice(0, 2)).toEqual([MODELS.anthropic, "1"]);
});
