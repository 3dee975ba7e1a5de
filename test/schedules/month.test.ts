import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

test("agents that are killed at random over a clock change lose no run and double none", async () => {
  const args = ["bench/month.mjs", "--agents=6", "--days=0.5", "--from=2027-10-30T21:00Z", "--kills=4"];
  const report = JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
  expect(report).toMatchObject({ kills: 4, lost: 0, doubled: 0, notDone: 0, unasked: 0 });
  expect(report.expected).toBeGreaterThan(30);
});
