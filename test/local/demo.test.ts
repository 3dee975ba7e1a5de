import { mkdirSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { openTerminal } from "../terminal/support.ts";

function arrange() {
  const project = createProject({ git: false });
  mkdirSync(project.path("~/tmp"));
  project.put("~/.snaffle/config.toml", 'permissions.deny = ["Bash"]\n');
  // The code cache is no setting or session.
  const left = () =>
    ["~/tmp", "~/.snaffle", "."]
      .flatMap((folder) => readdirSync(project.path(folder)))
      .filter((name) => name !== "cache");
  return { project, env: { TMPDIR: project.path("~/tmp"), SNAFFLE_PERMISSION: "strict" }, left };
}

test("without a terminal it plays to the end, whatever the user's settings, and leaves nothing", async () => {
  const { project, env, left } = arrange();
  const { code, stdout } = await project.snaffle(["demo"], { env });
  expect(stdout).toMatch(
    /model is a script[^]*FAIL {2}200[^]*\+.*Math\.floor[^]*\? bash rm[^]*FAIL {2}100[^]*check passed[^]*restored split\.js \(other edits kept\)/,
  );
  expect([code, left()]).toEqual([0, ["config.toml"]]);
});

test("in a terminal the user answers, and may say no", async () => {
  const { project, env, left } = arrange();
  const ui = await openTerminal([], { project, env, args: ["demo", "--fast"], ready: "asks about it", rows: 150 });
  await ui.sees(/\$ rm split[^]*enter confirms/);
  ui.type("2");
  await ui.ended;
  expect(ui.screen()).toContain("The agent's edits are gone, and your line is still there.");
  expect([ui.code, left()]).toEqual([0, ["config.toml"]]);
});
